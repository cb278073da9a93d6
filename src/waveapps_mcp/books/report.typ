// The layout of a report's PDF. Its texts arrive as JSON strings, which Typst never reads as markup.
#let report = json(bytes(sys.inputs.report))
#let wide = report.tables.any(each => each.width > 4)

#set document(title: report.titles.first())
#set page(paper: "us-letter", flipped: wide, margin: 18mm, numbering: "1 / 1")
// Noto draws an Arabic letter's dots as glyphs of their own, which garbles the text when it is copied or searched.
#let arabic = (name: "DejaVu Sans Mono", covers: regex("\p{Arabic}"))
#set text(font: ("Noto Sans", arabic, "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK JP"), size: 9pt)

#text(size: 17pt, weight: "bold", report.titles.first())

#report.titles.slice(1).join(linebreak())

#let cells(row) = row.cells.map(cell => table.cell(
  fill: if row.type == "header" { luma(225) } else if row.type == "section" { luma(243) },
  pad(left: cell.indent * 1em, {
    text(weight: if row.type == "data" { "regular" } else { "bold" }, cell.text)
    if cell.note != none {
      linebreak()
      text(size: 7pt, fill: luma(90), cell.note)
    }
  }),
))

#for each in report.tables {
  let labels = calc.max(each.figures.at(0, default: each.width) - 1, 0)
  let headed = each.rows.first().type == "header"
  table(
    columns: range(each.width).map(column => if column == labels { 1fr } else { auto }),
    align: (column, _) => if column > labels { right } else { left },
    stroke: (_, _) => (bottom: 0.4pt + luma(210)),
    ..if headed { (table.header(..cells(each.rows.first())),) },
    ..each.rows.slice(int(headed)).map(cells).flatten(),
  )
}
