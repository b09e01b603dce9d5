package mcpgateway_test

import (
	"go/build"
	"strings"
	"testing"
)

func TestHardeningPackagesImportOnlyTheStandardLibrary(t *testing.T) {
	everyPlatform := build.Default
	everyPlatform.UseAllFiles = true
	for _, dir := range []string{"egress", "failure", "toolname"} {
		pkg, err := everyPlatform.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			// The go command reserves the paths without a domain for the standard library.
			if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") || path == "C" {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}
