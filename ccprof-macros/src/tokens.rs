//! Small questions about tokens, and error output.

#[cfg(not(test))]
pub use proc_macro::{Delimiter, Group, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
// The compiler's own types work only inside a macro.
#[cfg(test)]
pub use proc_macro2::{Delimiter, Group, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// A misuse of a macro.
pub struct Error {
    span: Span,
    message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::new(span, message))
}

impl Error {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { span, message }
    }

    /// It does not name `::core`, which edition 2015 lacks.
    pub fn into_tokens(self) -> TokenStream {
        let mut message = Literal::string(&self.message);
        message.set_span(self.span);
        let mut call = code("compile_error!");
        call.extend([group(Delimiter::Brace, [TokenTree::from(message)])]);
        let place = |mut token: TokenTree| {
            token.set_span(self.span);
            token
        };
        call.into_iter().map(place).collect()
    }
}

/// Tokens with the macro's own span, which raise no lint.
pub fn code(text: &str) -> TokenStream {
    text.parse().unwrap_or_default()
}

pub fn group(delimiter: Delimiter, inside: impl IntoIterator<Item = TokenTree>) -> TokenTree {
    Group::new(delimiter, inside.into_iter().collect()).into()
}

/// The tokens, without the invisible brackets that `macro_rules!` puts round a fragment.
pub fn flatten(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<TokenTree> {
    let mut flat = Vec::new();
    for token in tokens {
        match &token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                flat.extend(flatten(group.stream()));
            }
            _ => flat.push(token),
        }
    }
    flat
}

/// The flattened contents of a group that has this delimiter.
pub fn inside(token: &TokenTree, delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(flatten(group.stream())),
        _ => None,
    }
}

pub fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

pub fn is_ident(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(_))
}

pub fn is_word(token: &TokenTree, words: &[&str]) -> bool {
    is_ident(token) && words.contains(&token.to_string().as_str())
}

pub fn is_punct(token: &TokenTree, set: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if set.contains(punct.as_char()))
}

/// Whether one of `words` occurs, at any depth.
pub fn mentions(tokens: &[TokenTree], words: &[&str]) -> bool {
    tokens.iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&flatten(group.stream()), words),
        _ => is_word(token, words),
    })
}

/// The positions of the tokens that are not part of any `<…>`.
pub fn outside_angles(tokens: &[TokenTree]) -> Vec<usize> {
    let (mut outside, mut depth) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let ends_arrow = at > 0 && is_punct(&tokens[at - 1], "-");
        if is_punct(token, "<") {
            depth += 1;
        } else if depth == 0 {
            outside.push(at);
        } else if is_punct(token, ">") && !ends_arrow {
            depth -= 1;
        }
    }
    outside
}

/// Whether the tokens are a name, such as `parse` or `Vec::<u8>::new`.
pub fn is_path(tokens: &[TokenTree]) -> bool {
    let outside = Vec::from_iter(outside_angles(tokens).into_iter().map(|at| &tokens[at]));
    let has_keyword = outside.windows(2).any(|it| it.iter().all(|t| is_ident(t)));
    let count = |angle| tokens.iter().filter(|it| is_punct(it, angle)).count();
    outside.iter().all(|it| is_ident(it) || is_punct(it, ":"))
        && !has_keyword
        && count("<") <= count(">")
}
