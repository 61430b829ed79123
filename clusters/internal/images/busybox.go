package images

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// BusyBox is a statically linked Linux BusyBox, from which the images are built.
type BusyBox struct {
	Program []byte
	// Architecture is a GOARCH.
	Architecture string
	// Applets are the commands that it provides.
	Applets []string
}

// NewBusyBox describes a BusyBox from its bytes and the output of its --list.
// source says in an error where it came from.
func NewBusyBox(source string, program, list []byte) (BusyBox, error) {
	architecture, err := architectureOf(source, program)
	return BusyBox{Program: program, Architecture: architecture, Applets: strings.Fields(string(list))}, err
}

// FindBusyBox finds one on this host.
func FindBusyBox() (BusyBox, error) {
	for _, candidate := range []string{"busybox", "busybox.static", "busybox-static", "/bin/busybox", "/sbin/busybox"} {
		command := exec.Command(candidate, "--list")
		command.Args[0] = "busybox" // It chooses what to be by its name.
		list, err := command.Output()
		if err != nil {
			continue
		}
		program, err := os.ReadFile(command.Path)
		if err != nil {
			continue
		}
		if busybox, err := NewBusyBox(command.Path, program, list); err == nil {
			return busybox, nil
		}
	}
	return BusyBox{}, errors.New("no statically linked busybox is on PATH: install busybox-static (Debian, Ubuntu, Alpine) or busybox (Fedora)")
}

// architectureOf returns the GOARCH of a program, and fails if it needs libraries
// that the image would lack.
func architectureOf(name string, program []byte) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", fmt.Errorf("%s is not a Linux program: %w", name, err)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", fmt.Errorf("%s is not statically linked", name)
	}
	architecture, ok := map[elf.Machine]string{
		elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x",
	}[file.Machine]
	if !ok {
		return "", fmt.Errorf("%s is for %s, on which Kubernetes does not run", name, file.Machine)
	}
	return architecture, nil
}
