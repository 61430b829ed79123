package kube

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Refusal is a "no" that did not come as an API status, such as a command's exit code.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// plumbing matches internal errors that speak of the cluster's health, not of the request.
var plumbing = regexp.MustCompile(`etcdserver|rpc error: code = (Unavailable|DeadlineExceeded)|context (deadline exceeded|canceled)|error dialing backend|no space left`)

// Refused reports whether err is Kubernetes' answer to a request, rather than
// a failure to get one. Only the former may decide a verdict.
func Refused(err error) bool {
	var refusal Refusal
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &refusal), meta.IsNoMatchError(err):
		return true
	case !errors.As(err, &status):
		return false
	}
	switch code := status.Status().Code; code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusInternalServerError:
		return !plumbing.MatchString(err.Error())
	default:
		return code >= 400 && code < 500
	}
}

// Poll calls try until it is done, or once more after limit has passed. It
// starts quickly and slows down, since most waits are short and cores are few.
func Poll(ctx context.Context, limit time.Duration, try func() (done bool)) error {
	deadline := time.Now().Add(limit)
	for pause := 50 * time.Millisecond; ; pause = min(pause*3/2, 400*time.Millisecond) {
		last := !time.Now().Before(deadline)
		if try() || last {
			return context.Cause(ctx)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}
