//! Tokens and the password. A running server follows each change at once.

use lamplight_store::clock;

use super::Call;
use crate::Result;
use crate::state::access::{Access, Scope, Token, token_id};
use crate::state::{StateFile, password};

pub struct NewToken {
    pub scope: Scope,
    pub label: String,
}

pub(super) fn create_token(call: &Call<'_>, NewToken { scope, label }: NewToken) -> Result<String> {
    let token = Token { scope, label, created: clock::now() };
    Access::update(call.storage.state()?, |access| Ok(access.add_token(token)))
}

pub(super) fn list_tokens(call: &Call<'_>, (): ()) -> Result<Vec<(String, Token)>> {
    let tokens = Access::load(call.storage.state()?)?.tokens.into_iter();
    let mut tokens: Vec<_> =
        tokens.map(|(hash, token)| (token_id(&hash).to_owned(), token)).collect();
    tokens.sort_by_key(|(_, token)| token.created);
    Ok(tokens)
}

pub(super) fn revoke_token(call: &Call<'_>, id_or_token: String) -> Result<Token> {
    Access::update(call.storage.state()?, |access| access.revoke(id_or_token.trim()))
}

pub(super) fn set_password(call: &Call<'_>, chosen: String) -> Result<()> {
    password::set(call.storage.state()?, &chosen)
}
