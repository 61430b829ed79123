package images

import (
	"debug/elf"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// BusyBox finds a statically linked Linux BusyBox on this host.
func BusyBox() (path string, err error) {
	for _, candidate := range []string{"busybox", "busybox.static", "busybox-static", "/bin/busybox", "/sbin/busybox"} {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		if _, err := Architecture(path); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no statically linked busybox is on PATH: install busybox-static (Debian, Ubuntu, Alpine) or busybox (Fedora)")
}

// Architecture returns the GOARCH of a program, and fails if it needs libraries
// that the image would lack.
func Architecture(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", fmt.Errorf("%s is not a Linux program: %w", program, err)
	}
	defer func() { _ = file.Close() }()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", fmt.Errorf("%s is not statically linked", program)
	}
	architecture, ok := map[elf.Machine]string{
		elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x",
	}[file.Machine]
	if !ok {
		return "", fmt.Errorf("%s is for %s, on which Kubernetes does not run", program, file.Machine)
	}
	return architecture, nil
}

// applets lists the commands that a BusyBox provides.
func applets(busybox string) ([]string, error) {
	command := exec.Command(busybox, "--list")
	command.Args[0] = "busybox" // It chooses what to be by its name.
	list, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s --list: %w", busybox, err)
	}
	return strings.Fields(string(list)), nil
}
