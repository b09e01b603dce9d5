# Point your Ingress or Gateway here. It needs no session affinity, and must
# neither buffer responses nor retry a request that it has sent.
apiVersion: v1
kind: Service
metadata:
  name: mcp-gateway
spec:
  selector:
    app.kubernetes.io/name: mcp-gateway
  ports:
    - name: http
      port: 80
      targetPort: http
