package signin_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

func TestTheFirstLinkAndItsSessionExpire(t *testing.T) {
	open := func(b *browsertest.Browser, link string) tab {
		p, err := b.Open(link)
		must(t, err)
		return tab{p, t, b}
	}
	link := regexp.MustCompile(`\S+\?link=\w+`)
	late, timely := start(t, ""), start(t, "")
	signin.Skip(t, 59*time.Minute)
	p := open(browsertest.New(), link.FindString(timely.Stdout.String()))
	signin.Skip(t, time.Minute)
	open(browsertest.New(), link.FindString(late.Stdout.String())).says(401, "has expired")
	open(p.browser, timely.URL).says(200, "Sign out")
	signin.Skip(t, 8*time.Hour)
	equal(t, open(p.browser, timely.URL).URL.Path, "/sign-in")
}
