package mcpgateway_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`) // without a scheme
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func prose(t *testing.T, page string) string {
	t.Helper()
	return codeBlock.ReplaceAllString(readFile(t, page), "")
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func docPages(t *testing.T) []string {
	t.Helper()
	pages, _ := filepath.Glob("docs/*.md")
	if len(pages) == 0 {
		t.Fatal("no page was found")
	}
	return pages
}

func TestEveryLinkInTheDocsResolves(t *testing.T) {
	t.Parallel()
	for _, page := range append(docPages(t), "README.md") {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	t.Parallel()
	readme := prose(t, "README.md")
	for _, page := range docPages(t) {
		if !strings.Contains(readme, "]("+filepath.ToSlash(page)+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}

func TestTheArchitectureNamesEveryPackageAndOnlyFilesThatExist(t *testing.T) {
	t.Parallel()
	page := strings.ReplaceAll(readFile(t, "docs/architecture.md"), "`internal/", "`")
	packages, err := os.ReadDir("internal")
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range packages {
		if !strings.Contains(page, "`"+dir.Name()+"`") {
			t.Errorf("it leaves out internal/%s", dir.Name())
		}
	}
	for _, match := range regexp.MustCompile("`([\\w/]+\\.go)`").FindAllStringSubmatch(page, -1) {
		_, public := os.Stat(match[1])
		_, internal := os.Stat(filepath.Join("internal", match[1]))
		if public != nil && internal != nil {
			t.Errorf("it names %s, which does not exist", match[1])
		}
	}
}
