package config_test

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	randomKey = "x7Kq2Vm9Rz4Tn8Wb3Hc6Jd5F"
	hexKey    = "9f86d081884c7d659a2feaa0c55ad015"
	uuidKey   = "3f2b8c1e-7d4a-4e9b-a6c5-0b1d2e3f4a5b"
)

// entryWith makes an entry of "header NAME: VALUE", "env NAME=VALUE", "url URL"
// or "args A|B".
func entryWith(line string) string {
	kind, rest, _ := strings.Cut(line, " ")
	entry := map[string]any{"url": rest}
	switch kind {
	case "header":
		name, value, _ := strings.Cut(rest, ": ")
		entry = map[string]any{"url": "https://a.example", "headers": map[string]string{name: value}}
	case "env":
		name, value, _ := strings.Cut(rest, "=")
		entry = map[string]any{"command": "x", "env": map[string]string{name: value}}
	case "args":
		entry = map[string]any{"command": "x", "args": strings.Split(rest, "|")}
	}
	text, _ := json.Marshal(entry)
	return string(text)
}

func credentialsOf(t *testing.T, line string) []string {
	t.Helper()
	s := only(t, temp(t, "c.json", oneServer(entryWith(line))))
	equal(t, s.Problem, "")
	for _, credential := range s.Credentials {
		if !slices.Contains(s.Secrets, credential) {
			t.Errorf("%s: %q is not among the secrets", line, credential)
		}
	}
	return s.Credentials
}

func TestSettingsAreNotCredentials(t *testing.T) {
	t.Setenv("PROJECT_DIR", "/home/me/.cache/x7Kq2Vm9Rz4Tn8Wb")
	t.Setenv("ACCT", hexKey)
	for _, line := range []string{
		"header Notion-Version: 2022-06-28", "header X-MCP-Toolsets: repos,issues", "header X-Org: acme-corporation",
		"header X-Account-Id: ${ACCT}", "header User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36",
		"header X-Auth-Email: jane.doe2@example.com", "header Accept: application/json, text/event-stream",
		"env AWS_REGION=eu-central-1", "env MAX_TOKENS=100000", "env AUTH_TYPE=bearer", "env GIT_AUTHOR_NAME=Jane Doe",
		"env KEY_FILE=/etc/keys/id", "env KEY_FILE=keys/id2.pem", "env ROOT=${PROJECT_DIR}", "env SSH_KEY=~/.ssh/id_ed25519",
		`env GOOGLE_APPLICATION_CREDENTIALS=C:\keys\sa.json`, "env GOOGLE_APPLICATION_CREDENTIALS=credentials.json",
		"env TOKEN_URL=https://login.example/oauth2/token", "env TOKEN_TTL=3600s", "env TOKEN_LIMIT=10000000",
		"env AUTH_PROVIDER=google-oauth2", "env USE_TOKEN=enabled", "env API_KEY=false", "env JIRA_PROJECT_KEY=PLATFORM2",
		"env AZURE_TENANT_ID=" + uuidKey, "env AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE", "env API_KEY_HEADER=X-Api-Key",
		"env LLM=claude-3-5-sonnet-20241022", "env LLM=Qwen/Qwen3-235B-A22B-Instruct-2507", "env CLUSTER=k8s-prod-ec2-us-east1-v2",
		"env ENABLED=getUserByIdAndName,listS3BucketsByRegionV2", "env DB=MyCompanyProductionDatabase2024", "env MONKEY=bananas-2",
		"env PROMPT=Basic arithmetic", "env SINCE=2024-01-15T10:30:00Z", "env TOKENIZER=cl100k_base", "env BYPASS=cache-v2",
		"env CA=-----BEGIN CERTIFICATE-----\n" + randomKey + randomKey + "\n-----END CERTIFICATE-----",
		"env REPO=git@github.com:acme/widgets.git", "env OWNER=mailto:jane.doe@example.com",
		"url https://a.example/v1/streamable-http-endpoint/mcp?team=platform-engineering&read_only=true",
		"url https://a.example/accounts/" + hexKey + "/mcp?project_id=" + uuidKey,
		"args -y|@modelcontextprotocol/server-filesystem@2025.1.14|/tmp/x7Kq2Vm9Rz4Tn8Wb3Hc6|/Users/JohnSmith/Projects/MyApp2|/workspace",
		"args run|-e|GITHUB_TOKEN|ghcr.io/github/github-mcp-server@sha256:" + hexKey + hexKey,
		"args --no-auth|server2-main.js|--auth|azure-cli|--max-tokens|100000|--project-ref=" + randomKey,
		"args --from|git+https://github.com/acme/tool@" + hexKey + "|npm:left-pad@1.3.0|node:22-alpine@sha256:" + hexKey,
		"args postgresql://readonly_user@db.example/production",
	} {
		if got := credentialsOf(t, line); got != nil {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestCredentialsAreFoundWhereverTheyArePut(t *testing.T) {
	t.Setenv("CRM_TOKEN", "hunter-22")
	basic := func(login string) string { return base64.StdEncoding.EncodeToString([]byte(login)) }
	byEmail, byKey := basic("jane@example.com:hunter-22"), basic(randomKey+":X")
	for line, want := range map[string][]string{
		"header Authorization: Bearer hunter-22":                {"hunter-22"},
		"header Authorization: Bearer secret":                   {"Bearer secret"},
		"header Authorization: Sentry-Bearer hunter-22":         {"hunter-22"},
		"header Authorization: Token token=hunter-22":           {"token=hunter-22", "hunter-22"},
		"header Authorization: Basic " + byEmail:                {byEmail, "hunter-22"},
		"header Authorization: Basic " + byKey:                  {byKey, randomKey},
		"header X-Api-Key: hunter-22":                           {"hunter-22"},
		"header X-Api-Key: 12345678":                            {"12345678"},
		"header X-Custom: ${CRM_TOKEN}":                         {"hunter-22"},
		"header Cookie: theme=midnight; session=hunter-22":      {"theme=midnight; session=hunter-22", "hunter-22"},
		"env STRIPE_SK=sk_live_abcdefghijklmnopqrstuvwx":        {"sk_live_abcdefghijklmnopqrstuvwx"},
		"env ANYTHING=" + randomKey + "," + uuidKey:             {randomKey, uuidKey},
		"env ANYTHING=" + randomKey + "+/==":                    {randomKey + "+/=="},
		"env AWS_SECRET_ACCESS_KEY=/" + randomKey:               {"/" + randomKey},
		"env PGPASSWORD=correct horse battery":                  {"correct horse battery"},
		"env DB_PASSWORD=/p@ss!w0rd":                            {"/p@ss!w0rd"},
		"env DB_PASSWORD_REPLICA=hunter-22":                     {"hunter-22"},
		"env clientSecret=hunter-22":                            {"hunter-22"},
		"env POSTGRES_PASSWORD=postgres":                        {"POSTGRES_PASSWORD=postgres"},
		"env DSN=postgres://app:postgres@db/app":                {"app:postgres@"},
		"env DSN=postgres://my_app:my_app@db/my_app":            {"my_app:my_app@"},
		"env DSN=mongodb://app:p%40ss-word@a:1,b:2/app":         {"p%40ss-word", "p@ss-word"},
		"env DSN=postgres://app:pass/w0rd#1@db/app":             {"pass/w0rd#1"},
		"env DSN=redis://:hunter-22@cache:6379":                 {"hunter-22"},
		"env DSN=app:hunter-22@tcp(db:3306)/app":                {"hunter-22"},
		"env DSN=host=db user=app password=hunter-22":           {"hunter-22"},
		"env DSN=Server=db;User Id=app;Password=hunter 22;":     {"hunter 22"},
		"env DSN=jdbc:sqlserver://db;password=hunter-22":        {"hunter-22"},
		"env SENTRY_DSN=https://" + hexKey + "@a.example/4":     {hexKey},
		`env HEADERS={"Authorization":"Bearer hunter-22"}`:      {"hunter-22"},
		`env CONFIG=[{"host":"db-one","password":"hunter-22"}]`: {"hunter-22"},
		`env SA_KEY={"client_email":"a1@b.example","private_key":"-----BEGIN PRIVATE KEY-----\n` + hexKey + hexKey + `\n"}`: {hexKey + hexKey},
		"url https://a.example/s/" + randomKey + "/mcp":                                                                     {randomKey},
		"url https://a.example/mcp?team=blue&exaApiKey=hunter%2B22":                                                         {"hunter%2B22", "hunter+22"},
		"url https://a.example?user=jane@b.example&token=hunter-22":                                                         {"hunter-22"},
		"url https://jane.doe:hunter-22@a.example":                                                                          {"hunter-22"},
		"args --api-key|hunter-21|--token=hunter-22|-e|PASSWORD=hunter-23|plain":                                            {"hunter-21", "hunter-22", "hunter-23"},
		"args --header|X-Api-Key: hunter-21|--env=TOKEN=hunter-22":                                                          {"hunter-21", "hunter-22"},
		"args -y|" + randomKey + "|postgres://app:hunter-22@db":                                                             {randomKey, "hunter-22"},
		"args -c|server --token 'hunter-22' --port 8080":                                                                    {"hunter-22"},
		`args --config|{"apiKey":"hunter-22","region":"eu-west-1"}`:                                                         {"hunter-22"},
	} {
		if diff := cmp.Diff(want, credentialsOf(t, line), cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}

func TestNearlyEveryGeneratedKeyIsKnownWithoutAName(t *testing.T) {
	const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	r := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{digits + "abcdef", digits + lower, digits + lower + upper, digits + lower + upper + "-_"} {
		keys := make([]string, 1000)
		for i := range keys {
			for range 32 {
				keys[i] += string(alphabet[r.IntN(len(alphabet))])
			}
		}
		found := len(credentialsOf(t, "env X="+strings.Join(keys, ",")))
		if t.Logf("%d of 1000 in %s", found, alphabet); found < 990 {
			t.Fail()
		}
	}
}

func TestALongWordInAVariableStaysOutOfLogs(t *testing.T) {
	s := only(t, temp(t, "c.json", oneServer(entryWith("env X=correct-horse-battery https://a.example/long/path"))))
	equal(t, s.Secrets, []string{"correct-horse-battery"})
	equal(t, s.Credentials, nil)
}

func BenchmarkCredentialsInAHostileValue(b *testing.B) {
	for _, unit := range []string{"a=", "a=b;", "-k a ", "a://b/?c=", "a1B2", "token=a=b;-k c=d,e&"} {
		path := temp(b, "c.json", oneServer(entryWith("args "+strings.Repeat(unit, 100_000/len(unit)))))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				load(b, path)
			}
		})
	}
}
