apiVersion: v2
name: offshoot
description: Review environments on Kubernetes, one for each branch
type: application
version: 0.2.0
appVersion: 0.2.0
