# meson setup build
# meson compile -C build
# meson test -C build
project('weather', 'c', meson_version: '>=0.57')

gmdhgen = find_program('gmdhgen')
models = {
  'dew': files('../recipe/models/dew_point.json'),
  'ntc': files('../recipe/models/ntc.json'),
}

generated = []
foreach name, model : models
  generated += custom_target(name,
    input: model,
    output: [name + '.h', name + '.c'],
    depfile: name + '.d',
    command: [gmdhgen, 'export', '@INPUT@', '--name', name, '--out-dir', '@OUTDIR@',
      '--depfile', '@DEPFILE@', '--templates', meson.current_source_dir() / 'house_style'])
  test(name, gmdhgen, args: ['verify', model])
endforeach

executable('weather', 'main.c', generated)
