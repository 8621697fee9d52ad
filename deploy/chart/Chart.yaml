apiVersion: v2
name: offshoot
description: Review environments on Kubernetes, one for each branch
type: application
version: 0.1.0
appVersion: 0.1.0
