import XLSX from '@e965/xlsx'
import AdmZip from 'adm-zip'

/** An .xlsx file. Each sheet is a list of rows, whose cells are values or SheetJS's cell objects. */
export function workbook(sheets, adjust = (_book) => {}) {
  const book = XLSX.utils.book_new()
  for (const [name, rows] of Object.entries(sheets))
    XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet(rows), name)
  adjust(book)
  return XLSX.write(book, { type: 'buffer', bookType: 'xlsx', bookSST: true, compression: true })
}

/** The same file with its first sheet's XML edited. */
export function withXml(bytes, edit) {
  const zip = new AdmZip(bytes)
  const part = 'xl/worksheets/sheet1.xml'
  zip.updateFile(part, Buffer.from(edit(zip.readAsText(part))))
  return zip.toBuffer()
}
