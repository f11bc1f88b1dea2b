- id: skill-evo
  name: Check the instruction files
  entry: plugin/bin/skill-evo check
  language: script
  pass_filenames: false
  always_run: true
