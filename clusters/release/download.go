package release

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const officialDownloads = "https://dl.k8s.io/release"

// stallLimit is how long a server may send nothing. A slow download is fine.
var stallLimit = time.Minute

var (
	errMirrorOff = errors.New("downloads are off")
	errNotFound  = errors.New("404 Not Found")
)

func (f Finder) mirror() (*url.URL, error) {
	address := cmp.Or(f.Mirror, os.Getenv("GATEMATRIX_MIRROR"), officialDownloads)
	if address == "off" {
		return nil, errMirrorOff
	}
	mirror, err := url.Parse(address)
	if err != nil || (mirror.Scheme != "http" && mirror.Scheme != "https") {
		return nil, errors.New("the mirror is not an http or https URL")
	}
	return mirror, nil
}

func (f Finder) download(ctx context.Context, title, version, dir string, programs []string) error {
	mirror, err := f.mirror()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	f.progressf("Downloading %s %s from %s", title, version, mirror.Redacted())
	for _, name := range programs {
		source := mirror.JoinPath("v"+version, "bin", "linux", runtime.GOARCH, name)
		if err := f.downloadFile(ctx, source, filepath.Join(dir, name)); errors.Is(err, errNotFound) {
			return fmt.Errorf("download %s: %w: check that this release exists", source.Redacted(), err)
		} else if err != nil {
			return fmt.Errorf("download %s: %w", source.Redacted(), err)
		}
	}
	return nil
}

func (f Finder) downloadFile(ctx context.Context, source *url.URL, path string) error {
	want, err := checksum(ctx, source.String()+".sha256")
	if err != nil {
		return fmt.Errorf("its checksum: %w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	err = get(ctx, source.String(), func(body io.Reader, size int64) error {
		bar := f.bar(filepath.Base(path), size)
		defer bar.Exit() //nolint:errcheck // A bar that cannot be drawn does not spoil a download.
		_, err := io.Copy(io.MultiWriter(file, hash, bar), body)
		return err
	})
	if err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("its SHA-256 is %s, but the published one is %s", got, want)
	}
	return errors.Join(file.Sync(), file.Close())
}

func checksum(ctx context.Context, address string) (sum string, err error) {
	err = get(ctx, address, func(body io.Reader, _ int64) error {
		text, err := io.ReadAll(io.LimitReader(body, 1024))
		if err != nil {
			return err
		}
		// Mirrors made with sha256sum put the file's name after the sum.
		sum, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(string(text))), " ")
		if raw, err := hex.DecodeString(sum); err != nil || len(raw) != sha256.Size {
			return errors.New("the answer is no SHA-256 sum")
		}
		return nil
	})
	return sum, err
}

// get hands the body of a successful response to read, and gives up on a server that stalls.
func get(ctx context.Context, address string, read func(body io.Reader, size int64) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("the server sent nothing for %s", stallLimit)) })
	defer watchdog.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // The caller names the URL.
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return read(io.TeeReader(response.Body, keepAlive{watchdog}), response.ContentLength)
	case http.StatusNotFound:
		return errNotFound
	default:
		return errors.New(response.Status)
	}
}

// keepAlive puts off a timer with every write.
type keepAlive struct{ timer *time.Timer }

func (k keepAlive) Write(p []byte) (int, error) {
	k.timer.Reset(stallLimit)
	return len(p), nil
}

func (f Finder) bar(name string, size int64) *progressbar.ProgressBar {
	if file, ok := f.Progress.(interface{ Fd() uintptr }); !ok || !term.IsTerminal(int(file.Fd())) {
		f.progressf("  %s", name)
		return progressbar.DefaultBytesSilent(size)
	}
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(f.Progress),
		progressbar.OptionSetDescription("  "+name),
		progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
}
