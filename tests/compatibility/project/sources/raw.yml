sources:
  - {name: raw, change_capture: true}
