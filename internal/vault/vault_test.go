package vault_test

import (
	"os"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func TestASealOpensOnlyAsItWasMade(t *testing.T) {
	open := func(dir string) *vault.Vault {
		v, err := vault.Open(dir, true)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	dir, binding := t.TempDir(), []byte("caller")
	sealed, v := open(dir).Seal([]byte("state"), binding), open(dir)
	if data, ok := v.Unseal(sealed, binding); !ok || string(data) != "state" {
		t.Errorf("got %q, %v", data, ok)
	}
	for _, altered := range []string{"", sealed[1:], sealed + "A", sealed + "\n", sealed + "=", strings.ToLower(sealed)} {
		if _, ok := v.Unseal(altered, binding); ok {
			t.Errorf("%q opened as %q", altered, sealed)
		}
	}
	if _, ok := v.Unseal(sealed, []byte("another")); ok {
		t.Error("it opened with another binding")
	}
	if _, ok := open(t.TempDir()).Unseal(sealed, binding); ok {
		t.Error("it opened with another key")
	}
}

func TestTheKeyInTheEnvironmentIsCheckedAndNeverWritten(t *testing.T) {
	for key, valid := range map[string]bool{strings.Repeat("A", 43) + "=\n": true, "c2hvcnQ=": false, "not base64!": false} {
		t.Setenv(vault.KeyVariable, key)
		dir := t.TempDir()
		_, err := vault.Open(dir, true)
		if (err == nil) != valid || err != nil && (!strings.Contains(err.Error(), vault.KeyVariable) || strings.Contains(err.Error(), key)) {
			t.Errorf("%q gave %v", key, err)
		}
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			t.Errorf("it wrote %v", files)
		}
	}
}
