# Two replicas on a PostgreSQL that you provide. Push the image of ../Dockerfile,
# name it below, and set the public URL in deployment.yaml. Then:
#
#   kubectl create secret generic mcp-gateway \
#     --from-literal=database='postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full' \
#     --from-literal=secret-key="$(openssl rand -base64 32)" \
#     --from-literal=admin-key="$(openssl rand -base64 32)"
#   kubectl apply --kustomize .
#   kubectl exec deployment/mcp-gateway -- mcp-gateway keys create laptop
#
# Keep a copy of the secret key: the database opens with no other.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - configmap.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
images:
  - name: mcp-gateway
    newName: registry.example.com/mcp-gateway
    newTag: VERSION
