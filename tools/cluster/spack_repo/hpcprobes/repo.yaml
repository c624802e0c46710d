repo:
  namespace: hpcprobes
  api: v2.0
