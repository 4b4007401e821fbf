apiVersion: apps/v1
kind: Deployment
metadata:
  name: "api"
spec:
  replicas: {{ .Values.replicas }}
  template:
    spec:
      containers:
        - name: app
          image: shop/app:1
          env:
            - name: DATABASE_URL
              value: postgres://orders.internal/app
            - name: DB_POOL
              value: "8"
