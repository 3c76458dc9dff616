// A page that is exactly one picture, in layers: each is an SVG, or a list of sets of words in one style.
// The inputs are data, so no text of a user's is ever read as markup.
#let pixel = 0.75pt
#let (width, height) = json(bytes(sys.inputs.size)).map(pixels => pixels * pixel)
#set document(title: sys.inputs.title, date: none)
#set page(width: width, height: height, margin: 0pt, fill: none)
// A line has no height, so it is placed by its baseline.
#set text(top-edge: "baseline", bottom-edge: "baseline", overhang: false, ligatures: false)

#let room = 8000pt // So that no line is ever broken.
#let anchors = (start: (left, 0), middle: (center, 0.5), end: (right, 1))

#let words(style, entries) = {
  let (side, share) = anchors.at(style.anchor)
  set text(
    font: if style.mono { "DejaVu Sans Mono" } else { ("Roboto", "DejaVu Sans Mono") },
    size: style.size * pixel,
    fill: rgb(style.colour),
    weight: if style.bold { 700 } else { 400 },
  )
  for (x, y, content) in entries {
    let line = block(width: room, align(side, content))
    if style.turned {
      let point = block(width: 0pt, height: 0pt, place(top + left, dx: -share * room, line))
      place(top + left, dx: x * pixel, dy: y * pixel, rotate(-90deg, point))
    } else {
      place(top + left, dx: x * pixel - share * room, dy: y * pixel, line)
    }
  }
}

#for layer in json(bytes(sys.inputs.layers)) {
  if type(layer) == str {
    place(image(bytes(layer), format: "svg", width: width, height: height))
  } else {
    for (style, entries) in layer { words(style, entries) }
  }
}
