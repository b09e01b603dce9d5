package wire

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func manyMembers(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `,"k%d":0`, i)
	}
	return b.String()[1:]
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestParseStrictRefusesWhatCouldBeReadTwoWays(t *testing.T) {
	const head = `{"jsonrpc":"2.0","id":7,"method":"m"`
	for _, c := range []struct {
		in       string
		code     int64
		id, says string
	}{
		{head + `}`, 0, "7", ""},
		{head + `,"params":null,"extra":1}`, 0, "7", ""},
		{`{"jsonrpc":"2.0","id":"a","result":{},"error":null}`, 0, `"a"`, ""},
		{head + `,"params":{"a":` + nested(MaxDepth-2) + `}}`, 0, "7", ""},
		{head + `,"params":{` + manyMembers(MaxMembers) + `}}`, 0, "7", ""},
		{head + `,"params":{"a":{"a":1},"b":{"a":1}}}`, 0, "7", ""},
		{head + `,"params":{"a":` + nested(MaxDepth-1) + `}}`, CodeInvalidRequest, "7", "1000 deep"},
		{head + `,"params":{` + manyMembers(MaxMembers+1) + `}}`, CodeInvalidRequest, "7", "100000 members"},
		{head + `,"method":"n"}`, CodeInvalidRequest, "7", `duplicate key "method"`},
		{head + `,"params":{"x":[{"a":1,"\u0061":2}]}}`, CodeInvalidRequest, "7", `duplicate key "a"`},
		{head + `,"params":{` + manyMembers(50) + `,"k40":1}}`, CodeInvalidRequest, "7", `duplicate key "k40"`},
		{head + `,"Method":"n"}`, CodeInvalidRequest, "7", "only by case"},
		{head + `,"paramſ":{}}`, CodeInvalidRequest, "7", "only by case"},
		{head + `,"params":[]}`, CodeInvalidRequest, "7", `"params"`},
		{head + `,"result":{}}`, CodeInvalidRequest, "7", "cannot have"},
		{`{"id":7,"method":"m"}`, CodeInvalidRequest, "7", `"jsonrpc"`},
		{`{"jsonrpc":"2.0","id":null,"method":"m"}`, CodeInvalidRequest, "", `"id"`},
		{`{"jsonrpc":"2.0","id":7,"method":5}`, CodeInvalidRequest, "7", `"method"`},
		{`{"jsonrpc":"2.0","id":7}`, CodeInvalidRequest, "7", "needs"},
		{`{"jsonrpc":"2.0","id":7,"result":1}`, CodeInvalidRequest, "7", `"result"`},
		{`[]`, CodeInvalidRequest, "", "JSON object"},
		{head, CodeParse, "", "unexpected end"},
		{head + `} x`, CodeParse, "", "text after"},
		{head + ",\"a\":\"\xff\"}", CodeParse, "", "UTF-8"},
	} {
		m, err := ParseStrict([]byte(c.in))
		if err == nil {
			err = &Error{}
		}
		if err.Code != c.code || string(m.ID) != c.id || !strings.Contains(err.Message, c.says) {
			t.Errorf("%.80s: got ID %s and %v", c.in, m.ID, err)
		}
	}
}

func TestParseAcceptsWhatHasOneMeaning(t *testing.T) {
	const head = `{"jsonrpc":"2.0",`
	for in, want := range map[string]string{
		head + `"id":1,"result":{"n":9007199254740993,"f":1.0}}`: `"id":1,"result":{"n":9007199254740993,"f":1.0}}`,
		head + `"id":1,"result":null}`:                           `"id":1,"result":{}}`,
		head + `"id":1,"result":{"a":1},"error":false}`:          `"id":1,"result":{"a":1}}`,
		head + `"id":1,"result":{"a":1},"error":null}`:           `"id":1,"result":{"a":1}}`,
		head + `"id":1,"method":"m","result":{"a":1}}`:           `"id":1,"result":{"a":1}}`,
		head + `"result":null,"method":"m","params":{"a":1}}`:    `"method":"m","params":{"a":1}}`,
		head + `"id":1,"error":"no"}`:                            `"id":1,"error":{"code":-32603,"message":"no"}}`,
		head + `"id":null,"error":{"code":"5","message":"no"}}`:  `"error":{"code":5,"message":"no"}}`,
		head + "\"id\":1,\"result\":{\"a\":[\r\n\"\xff\"]}}":     "\"id\":1,\"result\":{\"a\":[  \"\uFFFD\"]}}",
		`{"id":1,"result":{}}`:                                   `"id":1,"result":{}}`,
	} {
		if m, err := Parse([]byte(in)); err != nil || string(m.Encode("", "").B) != head+want {
			t.Errorf("%s: got %s, %v", in, m.Encode("", "").B, err)
		}
	}
}

func TestParseTellsABrokenResponseFromNoise(t *testing.T) {
	const noise = "noise"
	for in, want := range map[string]string{
		`{"jsonrpc":"2.0","id":4,"result":{"a":NaN}}`:          "4",
		`{"result":{"a":NaN},"jsonrpc":"2.0","id":4}`:          "4",
		`{"id":4,"result":{"a":NaN},"jsonrpc":"2.0"}`:          "4",
		`{"jsonrpc":"2.0","id":4,"result":[]}`:                 "4",
		`{"jsonrpc":"2.0","id":4}`:                             "4",
		`{"result":{"rows":[{"id":4}`:                          "",
		`{"jsonrpc":"2.0","id":4,"params":{NaN},"method":"m"}`: noise,
		`{"level":"info","id":4,"error":"disk"}`:               noise,
		`sent {"result":{},"jsonrpc":"2.0","id":4}`:            noise,
		`[1]`: noise,
		``:    noise,
	} {
		m, err := Parse([]byte(in))
		got := string(m.ID)
		if !errors.Is(err, ErrBrokenResponse) {
			got += noise
		}
		if err == nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", in, got, err, want)
		}
	}
}

func TestBatchSplitsOnlyValidArrays(t *testing.T) {
	for in, want := range map[string]int{` [{},{}]`: 2, `{}`: 0, `[INFO] ready`: 0, `[{}] x`: 0} {
		if got := Batch([]byte(in)); len(got) != want {
			t.Errorf("%s: got %s", in, got)
		}
	}
}

func TestAHugeBatchIsNotCollected(t *testing.T) {
	if got := Batch([]byte("[" + strings.Repeat("0,", 100_000) + "0]")); len(got) != MaxBatch+1 {
		t.Errorf("got %d messages, want just enough to refuse it", len(got))
	}
}

func TestObjectEditsKeepOrderAndLeaveTheOriginal(t *testing.T) {
	const original = `{"a":1,"b":{"c":null},"a":2}`
	o := Members(Value(original))
	for _, c := range []struct {
		got  Object
		want string
	}{
		{o.With("a", Int(3)), `{"a":3,"b":{"c":null}}`},
		{o.With("a", nil).With(`"`, True), `{"b":{"c":null},"\"":true}`},
		{o.Object("b").WithDefault("c", True).WithDefault("c", Int(1)), `{"c":true}`},
		{o.Without("a", "b").WithMeta(o.Object("b")), `{"_meta":{"c":null}}`},
		{o.WithMeta(nil), original},
	} {
		if got := string(c.got.JSON()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if o.CheckCase("a") != nil || o.CheckCase("B") == nil {
		t.Error("CheckCase must refuse another case, and only that")
	}
}
