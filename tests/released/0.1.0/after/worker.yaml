apiVersion: apps/v1
kind: Deployment
metadata:
  name: "worker"
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: app
          image: shop/app:1
          env:
            - name: DATABASE_URL
              value: postgres://bouncer.internal/app
            - name: DB_POOL
              value: "2"
