package control

import (
	"context"
	"errors"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// failedCheck matches a line of a health endpoint's answer, and has the check's name.
var failedCheck = regexp.MustCompile(`(?m)^\[-\](\S+) failed.*`)

// awaitReady waits until a component passes its own readiness checks.
func (c *cluster) awaitReady(ctx context.Context, component matrix.Component) error {
	at := component.Info().ReadyPath
	var failing []string
	err := c.await(ctx, component, idleUntilReady, func() error {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		status, body, err := c.endpoints.get(ctx, component, at)
		failing = nil
		for _, match := range failedCheck.FindAllSubmatch(body, -1) {
			failing = append(failing, string(match[1]))
		}
		switch {
		case err != nil:
			return obstaclef("%s does not answer %s", component, at)
		case status == http.StatusOK:
			return nil
		case len(failing) > 0:
			return obstaclef("%s fails the %s checks %s", component, at, strings.Join(failing, ", "))
		}
		return obstaclef("%s answers %s with %d: %s", component, at, status, strings.TrimSpace(string(body)))
	})
	if unready, ok := errors.AsType[*clusters.StartError](err); ok && len(failing) > 0 {
		unready.Reason = c.explainChecks(ctx, component, failing)
	}
	return err
}

// explainChecks asks each failing check by itself: the summary withholds their reasons.
func (c *cluster) explainChecks(ctx context.Context, component matrix.Component, names []string) string {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var parts []string
	for _, name := range names {
		at := path.Join(component.Info().ReadyPath, name)
		part := at + " fails"
		if status, body, err := c.endpoints.get(ctx, component, at); err == nil && status == http.StatusInternalServerError {
			part += ": " + strings.TrimPrefix(strings.TrimSpace(string(body)), "internal server error: ")
		}
		parts = append(parts, part)
	}
	return truncate(strings.Join(parts, "; "))
}
