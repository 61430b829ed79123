package scenarios

import (
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var imageName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

func (p *parser) images(s *Scenario, n *node) {
	for _, field := range p.mapping(n, "images") {
		name, source := p.matching(field.key, "an image's name", imageName, "up to 63 small letters, digits and dashes"), field.value
		p.fields(source, "an image", imageKeys)
		if len(source.pairs) != 1 {
			p.errorf(source.pos, "an image has one of the keys %s", strings.Join(imageKeys.valid, ", "))
		}
		put(&s.Images, name, Image{
			Archive: p.path(source.get("archive"), "archive"), Program: p.path(source.get("program"), "program"),
			Go: p.path(source.get("go"), "go"), Pull: p.text(source.get("pull"), "pull"), Pos: field.key.pos,
		})
	}
}

// path reads the name of a file, which is relative to the scenario's.
func (p *parser) path(n *node, what string) string {
	name := filepath.FromSlash(p.text(n, what))
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(p.reader.File), name)
}

func (p *parser) files(n *node) (files map[string]string) {
	for _, field := range p.mapping(n, "files") {
		name := p.matching(field.key, "a file's name", safeName, safeNameRule)
		if field.value.kind == yaml.ScalarNode {
			put(&files, name, field.value.text)
		} else { // JSON is YAML too, so a configuration file can be written in place
			put(&files, name, jsonText(p.data(field.value)))
		}
	}
	return files
}
