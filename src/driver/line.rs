//! As much of clang's command line as a driver has to understand: which words are inputs, and what is to be made of them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use loom_frontend::is_source;
use loom_model::{Error, Place, files};
use tempfile::NamedTempFile;

const STANDARD_INPUT: &str = "-";
/// The options whose value may be the next word.
const WITH_VALUE: &str = "-A -B -D -F -I -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xassembler -Xclang -Xlinker -Xpreprocessor -arch \
    -dependency-file -dumpdir -e -gcc-toolchain -idirafter -imacros -include -include-pch -iprefix -iquote -isysroot -isystem \
    -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -l -mllvm -resource-dir -rpath -serialize-diagnostics -target \
    -u -z --config --param --serialize-diagnostics --sysroot";
/// With any of these, there is no code to carry bitcode.
const WITHOUT_CODE: [&str; 7] = ["-E", "-M", "-MM", "-fsyntax-only", "-###", "--analyze", "--precompile"];
/// How the options begin that have clang write files besides its output and a list of dependencies, or record its command.
const WITH_SIDE_FILES: &str = "-MJ -Wp,-M -save-temps --save-temps -save-stats -gsplit-dwarf -ftime-trace --coverage -fprofile- \
    -ftest-coverage -fstack-usage -fsave-optimization-record -frecord- -grecord-";
const DEEPEST_RESPONSE: usize = 16;
const MOST_WORDS: usize = 1 << 18;

#[derive(Clone)]
pub(super) enum Word {
    /// With its value, if that is the next word.
    Option(Vec<OsString>),
    /// With the language that the last `-x` has given it.
    Input(PathBuf, Option<OsString>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// clang does it all.
    Other,
    Ir {
        is_text: bool,
    },
    Objects,
    /// One object from several inputs.
    Partial,
    Executable,
}

pub(super) struct Line {
    pub(super) words: Vec<Word>,
    pub(super) output: Option<PathBuf>,
    /// A copy, if that is one of the inputs.
    pub(super) standard_input: Option<Arc<NamedTempFile>>,
}

/// The words, with those of each response file in place of its name.
pub fn expand_response_files(words: Vec<OsString>) -> Result<Vec<OsString>, Error> {
    fn expand(word: OsString, depth: usize, seen: &mut usize, all: &mut Vec<OsString>) -> Result<(), Error> {
        let file = word.as_encoded_bytes().strip_prefix(b"@").map(|it| PathBuf::from(OsString::from_vec(it.into())));
        let Some(path) = file.filter(|path| path.is_file()) else {
            all.push(word);
            return Ok(());
        };
        let refuse = |cause: &str| Error::invalid(cause).at(Place::file(&path));
        let text = files::read_short_text(&path)?.replace("\r\n", "\n");
        let inner = shlex::split(&text).ok_or_else(|| refuse("a quotation is not closed"))?;
        let depth = depth.checked_sub(1).ok_or_else(|| refuse("response files name each other without end"))?;
        *seen += inner.len();
        if *seen > MOST_WORDS {
            return Err(refuse(&format!("response files have over {MOST_WORDS} words")));
        }
        inner.into_iter().try_for_each(|word| expand(word.into(), depth, seen, all))
    }
    let (mut all, mut seen) = (Vec::new(), 0);
    words.into_iter().try_for_each(|word| expand(word, DEEPEST_RESPONSE, &mut seen, &mut all)).map(|()| all)
}

impl Line {
    pub(super) fn new(given: &[OsString]) -> Self {
        let (mut given, mut words, mut output, mut language) = (given.iter().cloned(), Vec::new(), None, None);
        while let Some(word) = given.next() {
            let bytes = word.as_encoded_bytes();
            let mut value = |prefix: usize| {
                if bytes.len() > prefix { Some(OsString::from_vec(bytes[prefix..].into())) } else { given.next() }
            };
            match bytes {
                [b'-', b'o', ..] if !bytes.starts_with(b"-obj") => output = value(2).map(PathBuf::from),
                b"--output" => output = given.next().map(PathBuf::from),
                _ if bytes.starts_with(b"--output=") => output = value("--output=".len()).map(PathBuf::from),
                b"--write-dependencies" => words.push(Word::Option(vec!["-MD".into()])),
                b"--write-user-dependencies" => words.push(Word::Option(vec!["-MMD".into()])),
                _ if let Some(["-Wp", list @ ("-MD" | "-MMD"), file]) =
                    word.to_str().map(|it| Vec::from_iter(it.split(','))).as_deref() =>
                {
                    words.extend([vec![list.into()], vec!["-MF".into(), file.into()]].map(Word::Option))
                }
                [b'-', b'x', ..] => language = value(2),
                // Objects have to be ELF, and the last link sees the whole program anyway.
                _ if bytes.starts_with(b"-flto") => {}
                _ if WITH_VALUE.split_whitespace().any(|it| word == it) => {
                    words.push(Word::Option([word].into_iter().chain(given.next()).collect()))
                }
                b"/dev/stdin" => words.push(Word::Input(STANDARD_INPUT.into(), language.clone())),
                [b'-', _, ..] => words.push(Word::Option(vec![word])),
                _ => words.push(Word::Input(word.into(), language.clone())),
            }
        }
        Self { words, output, standard_input: None }
    }

    /// A source is compiled several times, and a pipe can be read once. Standard input is copied, and any other refused.
    pub(super) fn with_standard_input(mut self) -> Result<Self, Error> {
        if WITHOUT_CODE.iter().any(|it| self.has(it)) {
            return Ok(self);
        }
        for word in &self.words {
            let Word::Input(path, _) = word else { continue };
            if path.as_os_str() == STANDARD_INPUT && self.standard_input.is_none() {
                let mut copy = NamedTempFile::new().map_err(files::scratch_error)?;
                std::io::copy(&mut std::io::stdin(), &mut copy).map_err(files::scratch_error)?;
                self.standard_input = Some(Arc::new(copy));
            } else if word.is_in_our_language() && path.metadata().is_ok_and(|it| it.file_type().is_fifo()) {
                let error = Error::unsupported("a source that is a pipe would lose its kernels").at(Place::file(path));
                return Err(error.help("name a file, or give it on standard input, as `-`"));
            }
        }
        Ok(self)
    }

    pub(super) fn has(&self, option: &str) -> bool {
        // The value of one of these may be joined to it.
        let takes_value = ["-MF", "-MT", "-MQ"].contains(&option);
        self.words.iter().any(|word| {
            matches!(word, Word::Option(it) if it[0] == option)
                || takes_value && word.begins_with_any([option].into_iter())
        })
    }

    pub(super) fn goal(&self) -> Goal {
        let is_device = self.output.as_ref().is_some_and(|it| it.as_os_str() == "-" || it.exists() && !it.is_file());
        let is_header = |word: &Word| matches!(word, Word::Input(path, language) if language.as_ref().map_or(path.extension().is_some_and(|it| it == "h" || it == "hpp"), |it| it.as_encoded_bytes().ends_with(b"-header")));
        match (self.has("-S"), self.has("-c")) {
            _ if WITHOUT_CODE.iter().any(|it| self.has(it)) || self.words.iter().any(is_header) => Goal::Other,
            (is_text, is_binary)
                if (is_text || is_binary) && self.has("-emit-llvm") && self.sources().next().is_some() =>
            {
                Goal::Ir { is_text }
            }
            _ if self.has("-S") || is_device => Goal::Other,
            (_, true) => Goal::Objects,
            _ if self.has("-r") => Goal::Partial,
            _ if self.has("-shared") || !self.words.iter().any(|it| matches!(it, Word::Input(..))) => Goal::Other,
            _ => Goal::Executable,
        }
    }

    /// Whether its objects can be made elsewhere, one by one. Side files are named after the object, and name it.
    pub(super) fn can_be_drafted(&self) -> bool {
        let is_plain = |word: &Word| match word {
            Word::Input(..) => word.is_source(),
            Word::Option(_) => !word.begins_with_any(WITH_SIDE_FILES.split_whitespace()),
        };
        let sources = self.sources().count();
        self.words.iter().all(is_plain) && (sources == 1 || sources > 1 && self.output.is_none())
    }

    /// The inputs that are C, C++ or LLVM IR, each with the words that name it.
    pub(super) fn sources(&self) -> impl Iterator<Item = (&Path, Vec<OsString>)> {
        self.words.iter().filter(|word| word.is_source()).filter_map(|word| match word {
            Word::Input(path, _) => Some((path.as_path(), word.spelled())),
            Word::Option(_) => None,
        })
    }

    /// The words that are kept, with no output.
    pub(super) fn spelled(&self, keeps: impl Fn(&Word) -> bool) -> Vec<OsString> {
        self.words.iter().filter(|word| keeps(word)).flat_map(Word::spelled).collect()
    }

    /// The options that bear on what a source means, and write no file of their own.
    pub(super) fn source_options(&self) -> Vec<OsString> {
        self.source_options_but(&[])
    }

    /// Those of them that are not about this machine.
    pub(super) fn portable_options(&self) -> Vec<OsString> {
        self.source_options_but(&["-m", "-target", "--target", "-fcf-protection", "-fstack-clash", "-include-pch"])
    }

    fn source_options_but(&self, prefixes: &[&str]) -> Vec<OsString> {
        self.spelled(|word| match word {
            Word::Option(it) => {
                !["-c", "-S", "-v"].iter().any(|name| it[0] == *name)
                    && !word.begins_with_any(
                        WITH_SIDE_FILES.split_whitespace().chain(["-M"]).chain(prefixes.iter().copied()),
                    )
            }
            Word::Input(..) => false,
        })
    }

    /// What is left to link once the inputs that `is_joined` holds for have been joined, however they are named.
    pub(super) fn without(&self, is_joined: impl Fn(&Path) -> bool) -> Vec<OsString> {
        let value = |word: &Word, name: &str| match word {
            Word::Option(it) => {
                it.iter().map(|it| it.to_str()).collect::<Option<String>>()?.strip_prefix(name).map(String::from)
            }
            Word::Input(..) => None,
        };
        let folders = Vec::from_iter(self.words.iter().filter_map(|word| value(word, "-L")).map(PathBuf::from));
        let library = |name: String| {
            let files =
                folders.iter().flat_map(|folder| ["so", "a"].map(|kind| folder.join(format!("lib{name}.{kind}"))));
            files.into_iter().find(|it| it.is_file())
        };
        let kept = |word: &Word| match (word, value(word, "-Wl,")) {
            (Word::Input(path, _), _) if is_joined(path) => Vec::new(),
            (_, Some(list)) => list
                .split(',')
                .filter(|it| !is_joined(it.as_ref()))
                .flat_map(|it| ["-Xlinker".into(), it.into()])
                .collect(),
            _ if value(word, "-l").and_then(library).is_some_and(|it| is_joined(&it)) => Vec::new(),
            _ => word.spelled(),
        };
        self.words.iter().flat_map(kept).collect()
    }

    pub(super) fn wraps_symbols(&self) -> bool {
        self.spelled(|_| true)
            .iter()
            .any(|word| word.to_string_lossy().split([',', '=']).any(|it| it == "--wrap" || it == "-wrap"))
    }

    /// Where clang puts what it makes of a source.
    pub(super) fn output_of(&self, source: &Path, extension: &str) -> PathBuf {
        self.output
            .clone()
            .unwrap_or_else(|| Path::new(source.file_name().unwrap_or_default()).with_extension(extension))
    }
}

impl Word {
    fn begins_with_any<'a>(&self, mut prefixes: impl Iterator<Item = &'a str>) -> bool {
        matches!(self, Self::Option(it) if prefixes.any(|prefix| it[0].as_encoded_bytes().starts_with(prefix.as_bytes())))
    }

    pub(super) fn is_source(&self) -> bool {
        self.is_in_our_language()
            && matches!(self, Self::Input(path, _) if path.is_file() || path.as_os_str() == STANDARD_INPUT)
    }

    fn is_in_our_language(&self) -> bool {
        let is_ours =
            |language: &OsStr| ["c", "c++", "cpp-output", "c++-cpp-output", "ir"].iter().any(|it| language == *it);
        matches!(self, Self::Input(path, language) if language.as_deref().filter(|it| *it != "none").map_or(is_source(path), is_ours))
    }

    pub(super) fn spelled(&self) -> Vec<OsString> {
        match self {
            Self::Option(words) => words.clone(),
            Self::Input(path, None) => vec![path.into()],
            Self::Input(path, Some(language)) => vec!["-x".into(), language.clone(), path.into()],
        }
    }
}
