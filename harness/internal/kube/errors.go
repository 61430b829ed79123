package kube

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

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
		// The API server's only answer to a request whose handler panics is to reset its stream.
		return err != nil && strings.Contains(err.Error(), "INTERNAL_ERROR; received from peer")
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

// FromPlumbing reports whether an internal error's words are about the cluster's health, not about the request.
func FromPlumbing(message string) bool { return plumbing.MatchString(message) }

var (
	// A test cluster has no quota, limit range, policy or webhook unless a scenario made it.
	policyWords = regexp.MustCompile(`(exceeded|failed|insufficient|status unknown for) quota|violates PodSecurity|PodSecurityPolicy:|` +
		`(Validating|Mutating)AdmissionPolicy|(policy '[^']*' with binding)|admission webhook|failed calling webhook|conversion webhook|` +
		`(minimum|maximum) \S+ usage per|limit to request ratio`)
	lackWords = regexp.MustCompile(`error looking up service account|serviceaccount "[^"]*" not found|no PriorityClass with name|` +
		`RuntimeClass "[^"]*" not found|No API token found|because it is being terminated|while custom resource definition is terminating`)
)

// ByPolicy reports whether a refusal comes from a quota, policy or webhook, or from the
// lack of something that the object names. Either is the scenario's doing, not Kubernetes'.
func ByPolicy(message string) bool {
	return policyWords.MatchString(message) || lackWords.MatchString(message)
}
