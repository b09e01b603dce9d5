package audit

import (
	"encoding/json"
	"time"
)

// An Outcome says how an event ended.
type Outcome string

// The outcomes.
const (
	OK            Outcome = "ok"
	ToolError     Outcome = "tool_error"     // the tool ran and reported an error
	Error         Outcome = "error"          // the server answered with a JSON-RPC error
	Failed        Outcome = "failed"         // the server gave no usable answer
	Refused       Outcome = "refused"        // the gateway did not let it through
	Cancelled     Outcome = "cancelled"      // the caller gave up
	InputRequired Outcome = "input_required" // the answer was a question
	Task          Outcome = "task"           // the work goes on as a task
	Running       Outcome = "running"        // not ended yet
	Unknown       Outcome = "unknown"        // its process stopped before it ended
)

// Outcomes are those that a record can have.
var Outcomes = []Outcome{OK, ToolError, Error, Failed, Refused, Cancelled, InputRequired, Task, Running, Unknown}

// Decisions are those that a record can have.
var Decisions = []string{"allow", "deny", "confirm", "approve", "limit", "hold", "accept", "invalid", "unavailable"}

// IsFault reports whether the tool or its server failed.
func (o Outcome) IsFault() bool { return o == ToolError || o == Error || o == Failed }

// A Record is one event: a call, a read, a refusal or an administrative change.
type Record struct {
	ID            int64           `json:"id" doc:"Rises with each record, with gaps. It is also the paging cursor."`
	Time          time.Time       `json:"time" doc:"When it began."`
	Workspace     string          `json:"workspace,omitempty" doc:"Absent for an event of the whole gateway."`
	Action        string          `json:"action" doc:"An MCP method, such as tools/call, or an administrative change, such as key.create."`
	Caller        string          `json:"caller,omitempty" doc:"The member's name, or else the key's."`
	Key           string          `json:"key,omitempty" doc:"The key's ID."`
	Server        string          `json:"server,omitempty"`
	Tool          string          `json:"tool,omitempty"`
	Target        string          `json:"target,omitempty" doc:"The prompt, the URI, or the name of what was changed."`
	Decision      string          `json:"decision,omitempty" doc:"What the gateway decided, such as allow, deny, confirm, approve or limit."`
	Rule          string          `json:"rule,omitempty" doc:"The rule that decided."`
	Approver      string          `json:"approver,omitempty" doc:"Who allowed it, or denied it."`
	Outcome       Outcome         `json:"outcome,omitempty" enum:"ok,tool_error,error,failed,refused,cancelled,input_required,task,running,unknown" doc:"How it ended. It is unknown if the gateway stopped first."`
	Detail        string          `json:"detail,omitempty" doc:"A sentence about the outcome."`
	DurationMS    float64         `json:"duration_ms,omitempty" doc:"How long it took, in milliseconds."`
	RequestBytes  int             `json:"request_bytes,omitempty"`
	ResponseBytes int             `json:"response_bytes,omitempty"`
	Arguments     json.RawMessage `json:"arguments,omitempty" doc:"The call's arguments, kept only when asked for."`
}
