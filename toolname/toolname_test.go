package toolname_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/toolname"
)

func scheme(t testing.TB, prefix string, maxLen int) toolname.Scheme {
	t.Helper()
	s, err := toolname.NewScheme(prefix, maxLen)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// The hashes were computed from the documented formula with Python's hashlib.
// A change here renames tools in people's stored rules.
func TestNamesNeverChange(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for _, c := range []struct{ server, tool, want string }{
		{"stripe", "create_payment_intent", "ext_stripe_create_payment_intent"},
		{"my-server", "get-User__byID", "ext_my-server_get-User__byID"},
		{"s", "_private", "ext_s__private"},
		{"s", "repos--getcontent", "ext_s_repos--getcontent"},
		{"s", "commit_0123abcdef", "ext_s_commit_0123abcdef"},
		{"s", x(58), "ext_s_" + x(58)},
		{"a", "b_c", "ext_a_b_c"},

		{"a_b", "c", "ext_a-b_c_-4ldzhzw7ql"},
		{"s", "a.b", "ext_s_a_b_-4e6cqe3rae"},
		{"s", "a/b", "ext_s_a_b_-ujpiwqkhx3"},
		{"", "t", "ext__t_-xdepdzmvp5"},
		{"s", "", "ext_s__-3l2zsgga2o"},
		{"", "", "ext___-xj3iwmy73b"},
		{"s", "größe", "ext_s_gr__e_-seduuks3vn"},
		{"s", "\xff", "ext_s___-26fxptrhwf"},
		{"My Server", "run", "ext_My-Server_run_-a6jnbilk47"},
		{"s", x(59), "ext_s_" + x(46) + "_-zesbpd4ac7"},
		{"s", x(70) + "1", "ext_s_" + x(46) + "_-b3lkpyhcc3"},
		{"s", x(70) + "2", "ext_s_" + x(46) + "_-5quqjdwxh2"},
		{strings.Repeat("s", 70), "search", "ext_" + strings.Repeat("s", 24) + "_search_-ajcwfk3xzw"},

		// Clean names that would pass for hashed ones.
		{"s", "a_b_-4e6cqe3rae", "ext_s_a_b_-4e6cqe3rae_-usahkj7gk3"},
		{"s", "-abcdefghij", "ext_s_-abcdefghij_-huaytqnnyq"},
	} {
		if got := toolname.Namespaced(c.server, c.tool); got != c.want {
			t.Errorf("Namespaced(%q, %q) = %q, want %q", c.server, c.tool, got, c.want)
		}
	}
}

func TestNewSchemeNamesTheFault(t *testing.T) {
	for _, c := range []struct {
		prefix string
		maxLen int
		want   string
	}{
		{"my.org", 64, `prefix "my.org" may hold only`},
		{"é", 64, "may hold only"},
		{"ext", 18, "at least 19"},
		{"", 14, "at least 15"},
		{"", 0, "too small"},
		{"ext", -1, "too small"},
	} {
		if _, err := toolname.NewScheme(c.prefix, c.maxLen); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("NewScheme(%q, %d) = %v, want an error with %q", c.prefix, c.maxLen, err, c.want)
		}
	}
}

func TestEmptyPrefixLeavesNoSeparator(t *testing.T) {
	if got := scheme(t, "", 64).Name("git", "log"); got != "git_log" {
		t.Errorf("got %q", got)
	}
}
