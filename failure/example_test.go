package failure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mcpgateway/mcp-gateway/failure"
)

func ExampleClassify() {
	f := failure.Classify(fmt.Errorf("tools/call: %w", context.DeadlineExceeded))
	fmt.Println(f.Reason, f.MayHaveRun)
	fmt.Println(failure.Classify(context.Canceled) == nil)
	// Output:
	// timeout true
	// true
}

func ExampleFailure_Describe() {
	f := &failure.Failure{Reason: failure.BadResponse, Detail: "the reply has no result", MayHaveRun: true}
	fmt.Println(f.Describe("crm"))
	// Output: Server "crm" gave an unusable answer (the reply has no result). Check its logs, and that it is an MCP server. The request may have run, so check its effect before repeating it.
}

func ExampleFromResponse() {
	w := httptest.NewRecorder()
	w.Header().Set("Retry-After", "30")
	http.Error(w, `{"message":"Quota used up"}`, http.StatusTooManyRequests)
	resp := w.Result()
	defer resp.Body.Close()

	fmt.Println(failure.Classify(failure.FromResponse(resp)).Describe("crm"))
	// Output: Server "crm" is limiting requests (HTTP 429 Too Many Requests: Quota used up). Try again in 30s.
}

func ExampleStatusError() {
	f := failure.Classify(&failure.StatusError{Code: http.StatusMethodNotAllowed})
	fmt.Println(f, f.TryOtherTransport)
	// Output: transport_unsupported: HTTP 405 Method Not Allowed true
}

func ExampleSecrets_Classify() {
	err := errors.New("https://crm.example/t/8f3a/mcp does not know hunter2")
	fmt.Println(failure.Secrets{"hunter2"}.Classify(err).Detail)
	// Output: https://crm.example does not know [redacted]
}

func ExampleSecrets_Mask() {
	fmt.Println(failure.Secrets{"hunter2"}.Mask("starting\nlogging in with hunter2"))
	// Output:
	// starting
	// logging in with [redacted]
}

func ExampleSecrets_Masker() {
	mask := failure.Secrets{"s3cr3t-token"}.Masker()
	for _, line := range []string{"sending s3cr3t-token", "done"} {
		fmt.Println(mask(line))
	}
	// Output:
	// sending [redacted]
	// done
}

func ExampleSpellings() {
	for _, spelling := range failure.Spellings("open sesame") {
		if strings.HasPrefix(spelling, "open") {
			fmt.Println(spelling)
		}
	}
	// Output:
	// open sesame
	// open%20sesame
	// open+sesame
}

func ExampleSpans() {
	fmt.Println(failure.Spans("GET /?q=open+sesame", failure.Spellings("open sesame")))
	// Output: [[8 19]]
}

func ExampleFailure() {
	// Code that knows more than an error's type can tell makes a Failure of its own.
	err := fmt.Errorf("call: %w", &failure.Failure{Reason: failure.RateLimited, Detail: "its quota\nis used up", Remedy: "Try again tomorrow."})
	fmt.Println(failure.Classify(err).Describe("search"))
	// Output: Server "search" is limiting requests (its quota is used up). Try again tomorrow.
}
