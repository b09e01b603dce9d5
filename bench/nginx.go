//go:build linux

package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// One process is the worker. Its buffers hold a whole message, so none goes to disk.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	keepalive_requests 1000000000;
	client_max_body_size 1m;
	client_body_buffer_size 1m;
	proxy_buffer_size 32k;
	proxy_buffers 32 32k;
	proxy_max_temp_file_size 0;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	upstream echo {
		server %s;
		keepalive 256;
		keepalive_requests 1000000000;
	}
	server {
		listen %s;
		location /mcp {
			proxy_pass http://echo/%s;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
		}
	}
}
`

// nginxPath returns "" if nginx is not installed.
func nginxPath() string {
	onPath, _ := exec.LookPath("nginx")
	debians, _ := exec.LookPath("/usr/sbin/nginx")
	return cmp.Or(onPath, debians)
}

func nginx(r *rig, s scenario) (*forwarder, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	free.Close()
	path, config := filepath.Join(r.dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, strings.TrimPrefix(r.url, "http://"), free.Addr(), s.server)
	if err := os.WriteFile(path, config, 0o600); err != nil {
		return nil, err
	}
	f, err := r.start(exec.Command(nginxPath(), "-p", r.dir, "-c", path, "-e", "stderr"))
	if err != nil {
		return nil, err
	}
	f.door = door{free.Addr().String(), anyKey}
	for range 250 { // it does not say when it listens
		time.Sleep(20 * time.Millisecond)
		if f.clients, err = httpClients(s, f, f); err == nil {
			break
		}
	}
	return f, err
}
