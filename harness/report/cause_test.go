package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGeneralWordsKeepTheReasonAndDropWhatVaries(t *testing.T) {
	for message, want := range map[string]string{
		`Ingress.networking.k8s.io "web-x7k2p" is invalid: spec.rules[0].host: Invalid value: "1abc": a DNS-1035 label`: `Ingress.networking.k8s.io "*" is invalid: spec.rules[*].host: Invalid value: "*": a DNS-* label`,
		`pod db-0_check-0012(0b1c3f6e-1111-2222-3333-444455556666) waited 1m30s at 0xc000123`:                           `pod *_*(*) waited * at *`,
		`failed to "StartContainer" for "main": "user namespaces are off"` + "\nstack":                                  `failed to "StartContainer" for "*": "user namespaces are off"`,
		`spec.template: Invalid value: core.Template{Spec:core.PodSpec{A:nil}}: field is immutable`:                     `spec.template: Invalid value: core.Template{}: field is immutable`,
		`ReplicaSet web-5d9c7b-x7k2p has no pod`:                                                                        `ReplicaSet * has no pod`,
	} {
		assert.Equal(t, want, GeneralWords(message, "db-0", "check-0012", "pod"))
	}
}
