package admin_test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkChange times one change through the API, in a workspace of 20 rules
// that has so many members and keys, and half as many added servers.
func BenchmarkChange(b *testing.B) {
	for _, size := range []int{200, 2000} {
		url := newWitness(b, "read").url
		g, n := start(b, "egress: {allow: [%q]}", host(url)), 0
		for i := range 20 {
			g.want(201, "POST "+first+"/rules", `{"name":"r%d","action":"deny","when":"args.amount > %[1]d"}`, i)
		}
		changes := []struct {
			status        int
			request, body string
		}{
			{200, "PUT " + first + "/members/m#", `{}`},
			{201, "POST " + first + "/keys", `{"name":"k#","member":"m0"}`},
			{201, "POST " + first + "/servers", `{"name":"s#","url":"` + url + `"}`},
		}
		change := func(i int) {
			number := strings.NewReplacer("#", fmt.Sprint(n))
			g.want(changes[i].status, number.Replace(changes[i].request), "%s", number.Replace(changes[i].body))
			n++
		}
		for i, count := range []int{size, size, size / 2} {
			for range count {
				change(i)
			}
		}
		for i, name := range []string{"member", "key", "server"} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					change(i)
				}
			})
		}
		g.Stop()
	}
}
