package scenarios

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Load reads scenario files, and the .yaml and .yml files in and below folders,
// leaving out names that start with "." or "_". A scenario given twice is
// returned once; two different ones with the same name are an error.
func Load(paths ...string) ([]*Scenario, error) {
	var all []*Scenario
	var errs []error
	for _, path := range paths {
		files, err := scenarioFiles(path)
		errs = append(errs, err)
		for _, file := range files {
			loaded, err := loadFile(file)
			all, errs = append(all, loaded...), append(errs, err)
		}
	}
	return distinct(all, errs)
}

func scenarioFiles(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil
	}
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fileError(filepath.Join(root, path), err)
		}
		hidden := path != "." && strings.ContainsAny(entry.Name()[:1], "._")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && isYAML(path):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no .yaml or .yml file", root)
	}
	return files, err
}

func isYAML(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

func loadFile(path string) ([]*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fileError(path, err)
	}
	return Parse(path, data)
}

// fileError starts with the path, as every other load error does.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func distinct(all []*Scenario, errs []error) ([]*Scenario, error) {
	var kept []*Scenario
	byName := map[string]*Scenario{}
	for _, s := range all {
		// Names become folders, and some file systems ignore letter case.
		name := strings.ToLower(s.Name)
		switch first := byName[name]; {
		case first == nil:
			byName[name], kept = s, append(kept, s)
		case first.Digest != s.Digest || first.Name != s.Name:
			errs = append(errs, fmt.Errorf("%s: a different scenario, at %s, is also named %q; rename one", s.Pos, first.Pos, first.Name))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return kept, nil
}

//go:embed bundled/*.yaml bundled/programs/*/main.go
var bundledFiles embed.FS

var bundled = sync.OnceValues(func() ([]*Scenario, error) {
	paths, err := fs.Glob(bundledFiles, "bundled/*.yaml")
	errs := []error{err}
	var all []*Scenario
	for _, path := range paths {
		data, readErr := bundledFiles.ReadFile(path)
		loaded, err := Parse("scenarios/"+path, data)
		for _, s := range loaded {
			s.Bundled = true
		}
		all, errs = append(all, loaded...), append(errs, readErr, err)
	}
	return distinct(all, errs)
})

// Bundled returns the scenarios built into the program, in the order of their files' names.
func Bundled() ([]*Scenario, error) {
	all, err := bundled()
	return slices.Clone(all), err
}

// ReadFile reads a file that the scenario names. Those of a bundled scenario are built in too.
func (s *Scenario) ReadFile(path string) ([]byte, error) {
	if s.Bundled {
		return bundledFiles.ReadFile(strings.TrimPrefix(filepath.ToSlash(path), "scenarios/"))
	}
	return os.ReadFile(path)
}

// Resolve finds the scenarios that command-line arguments name: each is a file, a folder,
// or the name of a bundled scenario or a prefix of some. No arguments mean all bundled ones.
func Resolve(args []string) ([]*Scenario, error) {
	if len(args) == 0 {
		return Bundled()
	}
	var all []*Scenario
	var errs []error
	for _, arg := range args {
		found, err := resolve(arg)
		all, errs = append(all, found...), append(errs, err)
	}
	return distinct(all, errs)
}

func resolve(arg string) ([]*Scenario, error) {
	if arg == "" {
		return nil, errors.New("an empty argument names no scenario")
	}
	if isYAML(arg) || strings.ContainsRune(arg, filepath.Separator) {
		return Load(arg)
	}
	var pathErr error
	if info, err := os.Stat(arg); err == nil {
		// A folder with no scenarios, such as `--out kep-3960` leaves, does not hide that name.
		var files []string
		if files, pathErr = scenarioFiles(arg); !info.IsDir() || len(files) > 0 {
			return Load(arg)
		}
	}
	all, err := bundled()
	if err != nil {
		return nil, err
	}
	if found := byPrefix(all, arg); len(found) > 0 {
		return found, nil
	}
	if pathErr != nil {
		return nil, pathErr
	}
	advice := "`gatematrix list` shows the bundled ones"
	if near := nearestScenario(all, arg); near != "" {
		advice = fmt.Sprintf("did you mean %q?", near)
	}
	return nil, fmt.Errorf("no scenario, file or folder is named %q; %s", shorten(arg), advice)
}

// byPrefix prefers a whole name, then whole words, so that kep-281 leaves out kep-2815.
func byPrefix(all []*Scenario, prefix string) []*Scenario {
	prefix = strings.ToLower(prefix)
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == prefix },
		func(name string) bool { return strings.HasPrefix(name, prefix+"-") },
		func(name string) bool { return strings.HasPrefix(name, prefix) },
	} {
		found := slices.DeleteFunc(slices.Clone(all), func(s *Scenario) bool { return !matches(strings.ToLower(s.Name)) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// nearestScenario compares the argument with each scenario's name, the start of that name, and its gates.
func nearestScenario(all []*Scenario, arg string) string {
	var spellings, names []string
	for _, s := range all {
		for _, spelling := range append([]string{s.Name, s.Name[:min(len(arg), len(s.Name))]}, s.Gates...) {
			spellings, names = append(spellings, spelling), append(names, s.Name)
		}
	}
	if near := Nearest(arg, spellings); near != "" {
		return names[slices.Index(spellings, near)]
	}
	return ""
}
