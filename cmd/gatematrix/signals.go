package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// cleanupTime is how long further signals are ignored after the first. Wrappers
// such as sudo and timeout deliver one signal twice, and the second must not cut
// short the removal of the clusters.
const cleanupTime = 20 * time.Second

// interruptible returns a context that SIGINT, SIGTERM and SIGHUP cancel.
func interruptible() context.Context {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Leave nohup its effect.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(cleanupTime, stop) })
	return ctx
}

// surviveClosedPipes keeps `gatematrix run | head` from dying with clusters up.
// Unlike an ignored signal, a handled one is not passed on to children.
func surviveClosedPipes() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}
