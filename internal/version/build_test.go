package version

import (
	"runtime/debug"
	"testing"
)

func TestCommitComesFromTheCheckoutOrThePseudoVersion(t *testing.T) {
	const whole = "0123456789abcdef0123456789abcdef01234567"
	checkout := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: whole}}
	for _, c := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v1.2.3", checkout, whole},
		{"v0.0.0-20260102030405-0123456789ab+dirty", checkout, whole},
		{"v0.0.0-20260102030405-0123456789ab", nil, whole[:12]},
		{"v1.2.4-0.20260102030405-0123456789ab", nil, whole[:12]},
		{"v1.2.3-rc.1", nil, ""},
		{"dev", nil, ""},
	} {
		if got := commit(c.version, c.settings); got != c.want {
			t.Errorf("the commit of %s is %q, want %q", c.version, got, c.want)
		}
	}
}
