//! How fields find their columns.

use std::{net::IpAddr, num::NonZero};

use serde::{Deserialize, Serialize};
use sparkbridge::chrono::{DateTime, Utc, serde::ts_seconds};

use super::{ddl, round_trip};
use crate::support::*;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    #[serde(alias = "account", alias = "uid")]
    user_id: i64,
    #[serde(skip)]
    cached: u8,
    #[serde(default)]
    visits: u32,
    #[serde(default, rename = "a.b")]
    dotted: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nick: Option<String>,
}

#[test]
fn rename_alias_default_and_skip() {
    let accounts = [Account { nick: Some("n".into()), ..Account::default() }, Account::default()];
    assert_eq!(ddl(&round_trip(&accounts)), "userId bigint, visits bigint, a.b boolean, nick string");

    // The column that is not read is not computed either.
    let sparse = sql("select null NICK, raise_error('unused') extra, true `a.b`, id uid from range(7, 8)");
    assert_eq!(
        sparse.collect_as::<Account>().unwrap(),
        [Account { user_id: 7, dotted: Some(true), ..Account::default() }]
    );
    let misspelt = sql("select 1 userId, 'n' nickname where false");
    assert_fails(misspelt.collect_as::<Account>(), &["`nick`", "Account", "nickname STRING"]);
    assert_fails(sql("select '' nick where false").collect_as::<Account>(), &["`userId`", "i64"]);
}

#[test]
fn names_ignore_case_only_where_that_is_unambiguous() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Id {
        id: i32,
    }
    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Nothing {}

    assert_eq!(sql("select 1 ID, 2 id").collect_as::<Id>().unwrap(), [Id { id: 2 }]);
    assert_fails(sql("select 1 ID, 2 Id").collect_as::<Id>(), &["`id`", "ambiguous"]);
    assert_fails(sql("select 1 id, 2 id").collect_as::<Id>(), &["`id`", "ambiguous"]);
    assert_fails(sql("select 1 uid, 2 account, '' nick").collect_as::<Account>(), &["`userId`", "ambiguous"]);
    assert_fails(sql("select 1 id").collect_as::<Nothing>(), &["`id`", "denies unknown"]);
}

#[test]
fn types_that_check_their_values_have_a_schema_too() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(try_from = "String")]
    struct Email(String);

    impl TryFrom<String> for Email {
        type Error = &'static str;

        fn try_from(text: String) -> Result<Email, &'static str> {
            if text.contains('@') { Ok(Email(text)) } else { Err("it lacks an @") }
        }
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Login {
        email: Email,
        from: (IpAddr, NonZero<u16>),
        #[serde(with = "ts_seconds")]
        at: DateTime<Utc>,
    }

    let from = ([127, 0, 0, 1].into(), NonZero::<u16>::MAX);
    let frame = round_trip(&[Login { email: Email("a@b".into()), from, at: DateTime::UNIX_EPOCH }]);
    assert_eq!(ddl(&frame), "email string, from struct<_1:string,_2:int>, at bigint");
    assert_fails(
        frame.with_column("email", lit("a")).unwrap().collect_as::<Login>(),
        &["`email`", "lacks an @"],
    );
}
