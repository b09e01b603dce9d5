package wire

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func FuzzEachMemberAgreesWithMembers(f *testing.F) {
	addSeeds(f)
	for _, text := range []string{``, `\\`, `\"`, `\\\"`, `a\\\\`, strings.Repeat(`\"`, 40), strings.Repeat(strings.Repeat("a", 50)+`\"`, 20)} {
		f.Add([]byte(`{"a\"":"` + text + `", "b" : [{"c":"` + text + `"}],"":1}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got Object
		for name, value := range EachMember(data) { // it must survive invalid JSON too
			got = append(got, Member{Name: name, Value: value})
		}
		same := func(a, b Member) bool { return a.Name == b.Name && bytes.Equal(a.Value, b.Value) }
		if want := Members(data); want != nil && !slices.EqualFunc(got, want, same) {
			t.Fatalf("%q: got %s", data, got.JSON())
		}
	})
}
