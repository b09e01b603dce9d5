package hidden_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"

func TestOrdinaryWritingHidesNothing(t *testing.T) {
	for _, text := range []string{
		"", "lines\r\n\r\n\t\t\tand tabs", "Tiếng Việt, ελληνικά, 日本語", "1\ufe0f\u20e3 ⚠\ufe0f 🇵🇹 👍🏽", scotland,
		"👨\u200d👩\u200d👧", "🏳\ufe0f\u200d⚧\ufe0f", "می\u200cخواهم", "क्\u200dष", "ไทย\u200bไทย", "葛\U000e0100城",
		"שלום (API)\u200f", "مرحبا\u061c 1\u200e", "\ufeffsoft\u00adhyphen",
	} {
		if hidden.In(text) {
			t.Errorf("%+q counts as hidden", text)
		}
	}
}

func TestHiddenTextIsFoundAndRevealed(t *testing.T) {
	for _, text := range []string{
		"a\U000e0041", scotland + "\U000e0041", "\U0001f3f4\U000e0068\U000e0069\U000e007f", "a\u202eb", "שלום\u2067", "latin\u200f",
		"\x1b[8m", "\u009b8m", "a\b", "a\u200b\u200c\u200b\u200c", "a\U000e0100b\U000e0101", "\x01\x02\x03\x04", "ש\u200e\u200f\u200e\u200f",
	} {
		if revealed := hidden.Reveal(text); !hidden.In(text) || hidden.In(revealed) || !strings.Contains(revealed, `\u`) {
			t.Errorf("%+q: hidden is %v, revealed as %+q", text, hidden.In(text), revealed)
		}
	}
}

func TestIndentingDoesNotBlowUpADeepValue(t *testing.T) {
	if got := hidden.JSON(wire.Value(`{"b":1,"a":"\u202e"}`)); got != "{\n  \"a\": \"\\u202e\",\n  \"b\": 1\n}" {
		t.Errorf("got %s", got)
	}
	deep := strings.Repeat("[", 900) + strings.Repeat("]", 900)
	if got := hidden.JSON(wire.Value(deep)); got != deep {
		t.Errorf("%d bytes became %d", len(deep), len(got))
	}
}
