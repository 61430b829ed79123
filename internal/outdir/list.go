package outdir

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// listFile is not hidden, because CI systems leave hidden files out of their artifacts.
const listFile = "gatematrix-files.jsonl"

// header is the list's first line.
const header = `{"about":"The files that gatematrix wrote here. It replaces only these, and only while they are unchanged."}`

// line is one of the list's: a file with a digest that it has had, or the run that the folder's shards are of.
type line struct {
	File   string `json:"file,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	Shards string `json:"shards,omitempty"`
}

type list struct {
	// files holds the digests of each name.
	files  map[string][]string
	shards string
	// absent says that the folder has no list, so nothing in it is ours.
	absent bool
}

// withList calls use with the locked list. It creates no list in a folder that has none.
func (d Dir) withList(use func(*list) error) error {
	if _, err := os.Lstat(d.Path(listFile)); err != nil {
		return use(&list{absent: true})
	}
	return d.locked(func() error {
		l, err := d.readList()
		if err != nil {
			return err
		}
		return use(l)
	})
}

// locked keeps other goroutines and processes from the list, which it makes if need be.
func (d Dir) locked(use func() error) error {
	file := d.Path(listFile)
	foreign := &InTheWayError{Files: []string{file + " is not gatematrix's list of its files"}}
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return foreign
	}
	lock := flock.New(file, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock the list of written files: %w", err)
	}
	defer func() { _ = lock.Unlock() }()
	opened, err := os.OpenFile(file, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	start, err := io.ReadAll(io.LimitReader(opened, int64(len(header))))
	if err == nil && len(start) == 0 {
		_, err = opened.WriteString(header)
	} else if err == nil && string(start) != header {
		err = foreign
	}
	if err = errors.Join(err, opened.Close()); err != nil {
		return err
	}
	return use()
}

// readList passes over a line that it cannot read, such as one cut short by a full disk. Its file then counts as the user's.
func (d Dir) readList() (*list, error) {
	text, err := os.ReadFile(d.Path(listFile))
	l := &list{files: map[string][]string{}}
	for text := range bytes.Lines(text) {
		var entry line
		if json.Unmarshal(text, &entry) != nil {
			continue
		}
		if entry.Shards != "" {
			l.shards = entry.Shards
		} else if filepath.IsLocal(entry.File) && path.Clean(entry.File) == entry.File {
			l.files[entry.File] = append(l.files[entry.File], entry.SHA256)
		}
	}
	return l, err
}

// encode starts each line with its line break, so that none continues one that was cut short.
func encode(lines ...line) (text []byte) {
	for _, entry := range lines {
		encoded, _ := json.Marshal(entry) // It holds only strings.
		text = append(append(text, '\n'), encoded...)
	}
	return text
}

func (d Dir) addToList(entry line) error {
	file, err := os.OpenFile(d.Path(listFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(encode(entry))
	return errors.Join(err, file.Close())
}

// writeList writes in place, because the file is the lock too.
func (d Dir) writeList(l *list) error {
	if l.absent {
		return nil
	}
	var lines []line
	if l.shards != "" {
		lines = append(lines, line{Shards: l.shards})
	}
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		for _, digest := range l.files[name] {
			lines = append(lines, line{File: name, SHA256: digest})
		}
	}
	return os.WriteFile(d.Path(listFile), append([]byte(header), encode(lines...)...), 0o644)
}

// unchanged reports whether a name is that of a plain file, behind no link, with a content that gatematrix gave it.
func (d Dir) unchanged(l *list, name string) bool {
	info, err := os.Lstat(d.Path(name))
	return err == nil && info.Mode().IsRegular() && d.notAFolder(path.Dir(name)) == "" && slices.Contains(l.files[name], digestOf(d.Path(name)))
}

// digestOf returns what is no digest for a file that cannot be read.
func digestOf(file string) string {
	const unreadable = "unreadable"
	opened, err := os.Open(file)
	if err != nil {
		return unreadable
	}
	defer opened.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, opened); err != nil {
		return unreadable
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
