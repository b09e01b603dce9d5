package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// markPlainly is the reference: it puts its path before each string of a decoded value.
func markPlainly(v any, at []string) any {
	switch v := v.(type) {
	case string:
		return fmt.Sprintf("%q", at) + v
	case []any:
		for i := range v {
			v[i] = markPlainly(v[i], at)
		}
	case map[string]any:
		for name := range v {
			v[name] = markPlainly(v[name], append(at, name))
		}
	}
	return v
}

func FuzzRewriteChangesStringsAndNothingElse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		same := Rewrite(data, func(_ Path, quoted Value) Value { return quoted })
		marked := Rewrite(data, func(at Path, quoted Value) Value { return String(fmt.Sprintf("%q", at) + Text(quoted)) })
		if !bytes.Equal(same, before) || !bytes.Equal(data, before) {
			t.Fatalf("%q became %q, and its copy %q", before, data, same)
		}
		var got, want any
		if len(data) > MaxDepth || !jsontext.Value(data).IsValid() || json.Unmarshal(data, &want) != nil {
			return
		}
		if err := json.Unmarshal(marked, &got); err != nil || !reflect.DeepEqual(got, markPlainly(want, nil)) {
			t.Fatalf("%q became %q (%v)", data, marked, err)
		}
	})
}

func TestRewriteKeepsTheBytesAroundAnEdit(t *testing.T) {
	got := Rewrite(Value(`{"uri":"a", "_meta":[{"uri":"b","x":"\u0063"}],"n":1.0}`), func(at Path, _ Value) Value {
		if at.Has("_meta") && at.EndsIn("uri") {
			return String("new")
		}
		return nil
	})
	if want := `{"uri":"a", "_meta":[{"uri":"new","x":"\u0063"}],"n":1.0}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}
