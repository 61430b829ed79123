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

// clusterHealthWords matches internal errors that speak of the cluster's health, not of the request.
var clusterHealthWords = regexp.MustCompile(`etcdserver|rpc error: code = (Unavailable|DeadlineExceeded)|context (deadline exceeded|canceled)|error dialing backend|no space left`)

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
		return !clusterHealthWords.MatchString(err.Error())
	default:
		return code >= 400 && code < 500
	}
}

// AboutClusterHealth reports whether an internal error's words are about the cluster's health, not about the request.
func AboutClusterHealth(message string) bool { return clusterHealthWords.MatchString(message) }

// policyWords matches the refusals of a quota, limit range, policy or webhook, and those for a namespace or definition that is being deleted.
var policyWords = regexp.MustCompile(`(exceeded|failed|insufficient) quota|violates PodSecurity|PodSecurityPolicy:|` +
	`([Pp]olicy '[^']*'( with binding '[^']*')? denied request)|admission webhook "|failed calling webhook|conversion webhook for|` +
	`(minimum|maximum) \S+ usage per|limit to request ratio|because it is being terminated|while custom resource definition is terminating`)

// ByPolicy reports whether a refusal comes from a quota, policy or webhook. A test cluster has none unless a scenario made it.
func ByPolicy(message string) bool { return policyWords.MatchString(message) }

var lackWords = map[string]*regexp.Regexp{
	"ServiceAccount": regexp.MustCompile(`serviceaccount "([^"]*)" not found`),
	"PriorityClass":  regexp.MustCompile(`no PriorityClass with name (\S+)`),
	"RuntimeClass":   regexp.MustCompile(`RuntimeClass "([^"]*)" not found`),
	"Secret":         regexp.MustCompile(`No API token found for service account "([^"]*)"`),
}

// Lacks returns the kind and name of the object that a refusal says is missing, if it says so.
func Lacks(message string) (kind, name string) {
	for kind, pattern := range lackWords {
		if m := pattern.FindStringSubmatch(message); m != nil {
			return kind, m[1]
		}
	}
	return "", ""
}
