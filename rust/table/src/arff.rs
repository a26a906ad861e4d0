//! Reads Weka's ARFF format, with sparse rows and the `hierarchical` class of Clus.
//!
//! Only the cells that are not 0 are kept, so a table of signatures costs little in either form.

use std::borrow::Cow;

use motifier_runtime::{Error, Job, Result, ensure};
use rustc_hash::FxHashMap;

/// Up to this many values, a search along them beats a hash table.
const FEW_VALUES: usize = 6;

/// What is wrong with a line.
type Parsed<T> = std::result::Result<T, String>;

/// The declared type of an attribute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Numeric,
    Nominal,
    /// Strings and dates, whose values are collected as they come.
    Text,
    /// Paths such as `a/b`. The declaration lists the tree, and values are collected as they come.
    Hierarchical,
}

/// A column. The cell of one that is not numeric is an index into `values`.
#[derive(Debug)]
pub struct Attribute<'a> {
    pub name: Cow<'a, str>,
    pub kind: Type,
    pub values: Vec<Cow<'a, str>>,
    /// How many of the values the header lists.
    pub declared: usize,
    codes: FxHashMap<Cow<'a, str>, usize>,
}

/// A whole file. Cells that are not listed are 0, and missing ones are NaN.
#[derive(Debug, Default)]
pub struct Arff<'a> {
    pub attributes: Vec<Attribute<'a>>,
    /// For each row, how many cells it has in `columns` and `cells`.
    pub row_sizes: Vec<u32>,
    pub columns: Vec<u32>,
    pub cells: Vec<f64>,
    /// Whether any row was written in the sparse form.
    pub sparse: bool,
}

impl<'a> Arff<'a> {
    /// Parses a file's text. An error names the line.
    pub fn parse(text: &'a str, job: &Job) -> Result<Self> {
        let mut arff = Self::default();
        let mut in_data = false;
        let mut number = 0;
        for line in text.lines() {
            job.check()?;
            number += 1;
            let mut line = Line(line);
            let parsed = match line.peek() {
                None => Ok(()),
                Some(_) if in_data => arff.read_row(line),
                Some(_) => arff.read_declaration(line).map(|is_last| in_data = is_last),
            };
            parsed.map_err(|cause| Error::Invalid(format!("line {number}: {cause}")))?;
        }
        ensure!(in_data, "line {number}: the file ends with no @data line");
        Ok(arff)
    }

    /// Reads a line of the header, and says whether it ends the header.
    fn read_declaration(&mut self, mut line: Line<'a>) -> Parsed<bool> {
        match line.word()?.to_ascii_lowercase().as_str() {
            "@relation" => {}
            "@attribute" => self.attributes.push(Attribute::declared_in(line)?),
            "@data" => return Ok(true),
            other => return Err(format!("expected @attribute or @data, not {other:?}")),
        }
        Ok(false)
    }

    fn read_row(&mut self, mut line: Line<'a>) -> Parsed<()> {
        let (width, first) = (self.attributes.len(), self.cells.len());
        if line.skip(b'{') {
            self.sparse = true;
            let (mut next, at_spaces) = (0, !line.has_delimiter());
            while !line.skip(b'}') {
                let index = line.word()?;
                let column = index.parse().ok().filter(|column| (next..width).contains(column));
                let column = column.ok_or_else(|| {
                    format!("expected a rising index below {width}, or '}}'; got {index:?}")
                })?;
                self.read_cell(column, line.value(at_spaces)?)?;
                next = column + 1;
            }
            line.skip(b',');
        } else {
            // Elsewhere a space is part of a value, which many files leave unquoted.
            let at_spaces = width > 1 && !line.has_delimiter();
            for column in 0..width {
                if line.peek().is_none() {
                    return Err(format!("there are {column} values for {width} attributes"));
                }
                self.read_cell(column, line.value(at_spaces)?)?;
            }
        }
        match line.peek() {
            None => self.row_sizes.push((self.cells.len() - first) as u32),
            Some(b'{') => return Err("row weights are not supported".into()),
            Some(_) => return Err(format!("there are more values than the {width} attributes")),
        }
        Ok(())
    }

    #[inline]
    fn read_cell(&mut self, column: usize, value: Option<Cow<'a, str>>) -> Parsed<()> {
        let cell = match value {
            Some(value) => self.attributes[column].cell(value)?,
            None => f64::NAN,
        };
        if cell != 0.0 {
            self.columns.push(column as u32);
            self.cells.push(cell);
        }
        Ok(())
    }
}

impl<'a> Attribute<'a> {
    fn declared_in(mut line: Line<'a>) -> Parsed<Self> {
        let name = line.word()?;
        let kind = if line.skip(b'{') {
            Type::Nominal
        } else {
            match line.word()?.to_ascii_lowercase().as_str() {
                "numeric" | "real" | "integer" => Type::Numeric,
                "string" | "date" => Type::Text,
                "hierarchical" => Type::Hierarchical,
                other => return Err(format!("attribute {name:?} has the unknown type {other:?}")),
            }
        };
        let mut attribute =
            Self { name, kind, values: Vec::new(), declared: 0, codes: FxHashMap::default() };
        if matches!(kind, Type::Nominal | Type::Hierarchical) {
            let at_spaces = !line.has_delimiter();
            while line.peek().is_some_and(|next| next != b'}') {
                if let Some(value) =
                    line.value(at_spaces)?.filter(|value| attribute.code(value).is_none())
                {
                    attribute.add(value);
                }
            }
        }
        attribute.declared = attribute.values.len();
        Ok(attribute)
    }

    #[inline]
    fn code(&self, value: &str) -> Option<usize> {
        if self.values.len() > FEW_VALUES {
            return self.codes.get(value).copied();
        }
        self.values.iter().position(|known| known.bytes().eq(value.bytes()))
    }

    fn add(&mut self, value: Cow<'a, str>) -> usize {
        self.codes.insert(value.clone(), self.values.len());
        self.values.push(value);
        self.values.len() - 1
    }

    #[inline]
    fn cell(&mut self, value: Cow<'a, str>) -> Parsed<f64> {
        let name = &self.name;
        if self.kind == Type::Numeric {
            return value.parse().map_err(|_| format!("{name:?} must be a number, not {value:?}"));
        }
        match self.code(&value) {
            Some(code) => Ok(code as f64),
            None if self.kind == Type::Nominal => {
                Err(format!("{value:?} is not a declared value of {name:?}"))
            }
            None => Ok(self.add(value) as f64),
        }
    }
}

/// The unread part of a line.
struct Line<'a>(&'a str);

impl<'a> Line<'a> {
    /// The next byte after any spaces, unless the line ends or a comment begins there.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.bytes().next().filter(|&next| next != b'%')
    }

    #[inline]
    fn skip(&mut self, expected: u8) -> bool {
        let found = self.peek() == Some(expected);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// A keyword, a name or an index.
    fn word(&mut self) -> Parsed<Cow<'a, str>> {
        match self.peek() {
            Some(quote @ (b'\'' | b'"')) => self.quoted(quote.into()),
            _ => Ok(self.until(|next| next.is_ascii_whitespace() || next == b'{').into()),
        }
    }

    /// Whether commas or tabs part the line's values, and not spaces alone.
    #[inline]
    fn has_delimiter(&self) -> bool {
        let (mut quote, mut before) = (None, b' ');
        for next in self.0.trim_ascii().bytes() {
            match (quote, next) {
                (None, b',' | b'\t') => return true,
                (None, b'%') => break,
                (None, b'\'' | b'"') if before == b' ' => quote = Some(next),
                (Some(open), _) if next == open && before != b'\\' => quote = None,
                _ => {}
            }
            before = next;
        }
        false
    }

    /// A value, or `None` for a missing one, and the comma or tab after it.
    #[inline]
    fn value(&mut self, at_spaces: bool) -> Parsed<Option<Cow<'a, str>>> {
        let value = match self.peek() {
            Some(quote @ (b'\'' | b'"')) => Some(self.quoted(quote.into())?),
            _ => match self.until(|next| {
                matches!(next, b',' | b'\t' | b'}' | b'%') || (at_spaces && next == b' ')
            }) {
                "?" | "" => None,
                bare => Some(bare.into()),
            },
        };
        self.skip(b',');
        Ok(value)
    }

    #[inline]
    fn until(&mut self, is_end: impl Fn(u8) -> bool) -> &'a str {
        let end = self.0.bytes().position(is_end).unwrap_or(self.0.len());
        let (token, rest) = self.0.split_at(end);
        self.0 = rest;
        token.trim_ascii_end()
    }

    fn quoted(&mut self, quote: char) -> Parsed<Cow<'a, str>> {
        let mut text = String::new();
        let mut letters = self.0[1..].chars();
        while let Some(letter) = letters.next() {
            if letter == quote {
                self.0 = letters.as_str();
                return Ok(text.into());
            }
            text.push(match (letter == '\\').then(|| letters.next()).flatten() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(escaped) => escaped,
                None => letter,
            });
        }
        Err("a quotation mark is not closed".into())
    }
}
