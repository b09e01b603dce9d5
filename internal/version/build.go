package version

import (
	"regexp"
	"runtime"
	"runtime/debug"
)

// A Build identifies a binary.
type Build struct {
	Version string `json:"version"`
	// Commit is "" if the go command recorded none, as for `go install` of a tag.
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current describes the running binary.
func Current() Build {
	var settings []debug.BuildSetting
	if info, ok := debug.ReadBuildInfo(); ok {
		settings = info.Settings
	}
	return Build{String(), commit(String(), settings), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

// commit is whole for a build in a checkout. Otherwise a pseudo-version has its start.
func commit(version string, settings []debug.BuildSetting) string {
	for _, s := range settings {
		if s.Key == "vcs.revision" {
			return s.Value
		}
	}
	if match := regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`).FindStringSubmatch(version); match != nil {
		return match[1]
	}
	return ""
}
