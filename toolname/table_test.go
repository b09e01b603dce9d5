package toolname_test

import (
	"errors"
	"testing"

	"github.com/mcpgateway/mcp-gateway/toolname"
)

func TestTableRefusesARealCollision(t *testing.T) {
	// A search found these two, whose hashes agree. The cap cuts off where they differ.
	const first, second = "long_tool_000042f38f5b5df5", "long_tool_0002e37bb3be8a51"
	table := toolname.Table{Scheme: scheme(t, "ext", 24)}
	name, err := table.Add("s", first)
	if err != nil {
		t.Fatal(err)
	}

	refused, err := table.Add("s", second)
	want := toolname.CollisionError{Name: name, Server: "s", Tool: second, OtherServer: "s", OtherTool: first}
	if got, ok := errors.AsType[*toolname.CollisionError](err); !ok || *got != want || refused != "" {
		t.Errorf("Add = %q, %v; want %v", refused, err, &want)
	}
	if _, tool, _ := table.Lookup(name); tool != first {
		t.Errorf("%s now routes to %q", name, tool)
	}
	if again, err := table.Add("s", first); again != name || err != nil {
		t.Errorf("adding the first pair again = %q, %v", again, err)
	}
}

func TestLookupFindsOnlyWhatWasAdded(t *testing.T) {
	var table toolname.Table
	if _, _, ok := table.Lookup("ext_git_log"); ok {
		t.Error("an empty table found a name")
	}
	if _, err := table.Add("git", "log"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"", "ext_git_Log", "ext_git_push", "git_log"} {
		if _, _, ok := table.Lookup(name); ok {
			t.Errorf("found %q", name)
		}
	}
}
