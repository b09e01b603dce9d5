apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcp-gateway
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: mcp-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mcp-gateway
    spec:
      terminationGracePeriodSeconds: 40 # the drain delay, 20 s for calls, and time to stop servers
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin like the gateway's own
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: mcp-gateway
      containers:
        - name: gateway
          image: mcp-gateway
          env:
            - name: MCP_GATEWAY_PUBLIC_URL
              value: https://mcp.example.com
            # The addresses of your ingress. Without them, all clients count as one address.
            - name: MCP_GATEWAY_TRUSTED_PROXIES
              value: ""
            - name: MCP_GATEWAY_DRAIN_DELAY
              value: 10s
            - name: MCP_GATEWAY_LOG_FORMAT
              value: json
            - name: MCP_GATEWAY_METRICS_LISTEN
              value: ":9090"
            - name: MCP_GATEWAY_DATABASE
              valueFrom:
                secretKeyRef: {name: mcp-gateway, key: database}
            - name: MCP_GATEWAY_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: mcp-gateway, key: secret-key}
            - name: MCP_GATEWAY_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: mcp-gateway, key: admin-key}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          envFrom: # the values of the config's variables
            - secretRef: {name: mcp-gateway-variables, optional: true}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090} # not in the Service
          startupProbe: # five minutes, for a migration
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe: # not /readyz: a restart does not mend the database
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: # servers that are commands run in this container, and need more
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/mcp-gateway, readOnly: true} # a subPath would never be updated
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: mcp-gateway}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
