// A page that is exactly one picture. Its inputs are data, so no text of a user's is ever read as markup.
#let (width, height) = json(bytes(sys.inputs.size)).map(pixels => pixels * 0.75pt)
#set document(title: sys.inputs.title, date: none)
#set page(width: width, height: height, margin: 0pt, fill: none)
#place(image(bytes(sys.inputs.picture), format: "svg", width: width, height: height))
