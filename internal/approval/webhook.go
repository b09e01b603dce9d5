package approval

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Webhook is told of each new request, in the Standard Webhooks format.
type Webhook struct {
	URL, Secret string
	Guard       egress.Guard
}

// CheckSecret says why a secret cannot sign.
func CheckSecret(secret string) error {
	if _, err := webhooks.NewWebhook(secret); err != nil || len(strings.TrimPrefix(secret, "whsec_")) < 32 {
		return errors.New("it must be 24 or more random bytes in base64, as from `openssl rand -base64 32`, with or without whsec_ before them")
	}
	return nil
}

const deliveryTimeout = 15 * time.Second

// retries are the pauses before each try.
var retries = []time.Duration{0, time.Second, 10 * time.Second, time.Minute, 5 * time.Minute}

type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Request   `json:"data"`
}

// announce tells the log and, in the background, the webhook. Neither gets the
// arguments, which only an administrator may see.
func (d *Desk) announce(r Request) {
	d.log.Info("a call waits for approval", "id", r.ID, "caller", r.Caller, "server", r.Server, "rule", r.Rule)
	hook := d.options.Load().Webhook
	if hook == nil || d.open.Err() != nil {
		return
	}
	r.Arguments = nil
	body, _ := json.Marshal(event{"approval.requested", r.Created, r}, wire.AsSent) // of strings, numbers and times
	d.announcing.Go(func() {
		client := hook.Guard.Client()
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		defer client.CloseIdleConnections()
		for try, pause := range retries {
			select {
			case <-time.After(pause):
			case <-d.open.Done():
				return
			}
			f := failure.Secrets{hook.URL, hook.Secret}.Classify(hook.deliver(d.open, client, r.ID, body))
			if f == nil {
				return
			}
			d.log.Warn("the approval webhook was not delivered", "id", r.ID, "reason", f.Reason, "detail", f.Detail, "tries_left", len(retries)-try-1)
		}
	})
}

func (w *Webhook) deliver(ctx context.Context, client *http.Client, id string, body []byte) error {
	signer, err := webhooks.NewWebhook(w.Secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(egress.Confidential(ctx), deliveryTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(webhooks.HeaderWebhookID, id)
	req.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(webhooks.HeaderWebhookSignature, signature)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return failure.FromResponse(resp)
	}
	return nil
}
