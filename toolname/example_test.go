package toolname_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/mcpgateway/mcp-gateway/toolname"
)

func ExampleNamespaced() {
	fmt.Println(toolname.Namespaced("stripe", "create_payment_intent"))
	fmt.Println(toolname.Namespaced("files", "fs.read"))
	fmt.Println(toolname.Namespaced("files", "fs/read"))
	// Output:
	// ext_stripe_create_payment_intent
	// ext_files_fs_read_-ijfco3azuo
	// ext_files_fs_read_-uog6ic3lvm
}

func ExampleNewScheme() {
	scheme, err := toolname.NewScheme("mcp", 48)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scheme.Name("github", "get_issue"))
	fmt.Println(scheme.Name("github", "list_pull_request_review_comments_for_repository"))
	// Output:
	// mcp_github_get_issue
	// mcp_github_list_pull_request_review__-xtidxuqtgl
}

func ExampleTable() {
	var table toolname.Table
	name, err := table.Add("files", "fs.read")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Lookup(name))
	// Output: files fs.read true
}

func ExampleCollisionError() {
	scheme, _ := toolname.NewScheme("ext", 24)
	table := toolname.Table{Scheme: scheme}

	// These two names were searched out to have the same hash.
	for _, tool := range []string{"long_tool_000042f38f5b5df5", "long_tool_0002e37bb3be8a51"} {
		_, err := table.Add("s", tool)
		if collision, ok := errors.AsType[*toolname.CollisionError](err); ok {
			fmt.Println("withheld", collision.Tool)
		}
	}
	// Output: withheld long_tool_0002e37bb3be8a51
}

func ExampleScheme_Name() {
	// Without a prefix, a name starts with its server.
	scheme, err := toolname.NewScheme("", 64)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scheme.Name("github", "get_issue"))
	// Output: github_get_issue
}
