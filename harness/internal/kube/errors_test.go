package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

func TestOnlyAnAnswerIsARefusal(t *testing.T) {
	for _, err := range []error{
		apierrors.NewBadRequest("no"), &meta.NoKindMatchError{}, fmt.Errorf("exec: %w", Refusal("exit code 1")),
		apierrors.NewInternalError(errors.New("cannot convert")),
	} {
		assert.True(t, Refused(err), err)
	}
	for _, err := range []error{
		nil, io.EOF, context.DeadlineExceeded, apierrors.NewServiceUnavailable("later"), apierrors.NewTooManyRequests("later", 1),
		apierrors.NewUnauthorized("who"), apierrors.NewInternalError(errors.New("etcdserver: request timed out")),
	} {
		assert.False(t, Refused(err), err)
	}
}
