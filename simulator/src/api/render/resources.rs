//! Users, tokens, and the objects that launches refer to.

use super::{Form, LONG_AGO, brief, credential_kind};
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::Model;
use crate::model::records::Token;
use crate::scenario::catalog::{Credential, Family, Object, User, by_id};
use crate::scenario::survey::ENCRYPTED;
use crate::time::SECOND;

impl View<'_> {
    pub(super) fn user(&self, json: &mut Json, user: &User) {
        self.head(json, Model::User, user.id, "user", LONG_AGO);
        json.fixed(r#""related":{},"summary_fields":{}"#);
        json.put("username", &user.name);
        if self.world.is_ascender() {
            json.put("preferred_language", "");
        }
        json.put("is_superuser", user.superuser);
        json.put("is_system_auditor", user.auditor);
        json.put("password", ENCRYPTED);
        json.put("external_account", user.external.then_some("ldap"));
        json.fixed(
            r#""first_name":"","last_name":"","email":"","ldap_dn":"","last_login":null,"auth":[]"#,
        );
    }

    pub(super) fn token(&self, json: &mut Json, token: &Token, form: Form) {
        const LIFETIME: i64 = 1000 * 365 * 24 * 3600 * SECOND;
        self.head(json, Model::Token, token.id, "o_auth2_access_token", token.created);
        json.nested("related", |json| self.link(json, "user", Model::User, Some(token.user)));
        json.nested("summary_fields", |json| self.user_summary(json, "user", Some(token.user)));
        json.put("description", &token.description);
        json.put("user", token.user);
        json.put("token", if form == Form::Created { &token.secret } else { "************" });
        json.put("expires", self.world.stamp(token.created + LIFETIME));
        json.put("scope", if token.can_write { "write" } else { "read" });
        json.fixed(r#""refresh_token":null,"application":null"#);
    }

    pub(super) fn resource(&self, json: &mut Json, family: Family, object: &Object) {
        let (kind, fixed) = match family {
            Family::Organization => (
                "organization",
                r#""description":"","max_hosts":0,"custom_virtualenv":null,"default_environment":null"#,
            ),
            Family::Inventory => (
                "inventory",
                concat!(
                    r#""description":"","host_filter":null,"variables":"","has_active_failures":false,"#,
                    r#""hosts_with_active_failures":0,"inventory_sources_with_failures":0,"#,
                    r#""pending_deletion":false,"prevent_instance_group_fallback":false"#,
                ),
            ),
            Family::Credential => {
                ("credential", r#""description":"","managed":false,"kubernetes":false"#)
            }
            Family::InstanceGroup => (
                "instance_group",
                concat!(
                    r#""capacity":100,"consumed_capacity":0,"percent_capacity_remaining":100.0,"jobs_running":0,"#,
                    r#""max_concurrent_jobs":0,"max_forks":0,"jobs_total":0,"instances":1,"is_container_group":false,"#,
                    r#""credential":null,"policy_instance_percentage":100,"policy_instance_minimum":0,"#,
                    r#""policy_instance_list":[],"pod_spec_override":"""#,
                ),
            ),
            Family::ExecutionEnvironment => (
                "execution_environment",
                r#""description":"","image":"registry.example.com/ee:latest","managed":false,"credential":null,"pull":"""#,
            ),
            Family::NotificationTemplate => ("notification_template", r#""description":"""#),
            Family::Label | Family::Template => ("label", ""),
        };
        let model = Model::Named(family);
        let credential = by_id(&self.world.catalog.credentials, object.id)
            .filter(|_| family == Family::Credential);
        let made =
            self.world.label(object.id).filter(|_| family == Family::Label).and_then(|it| it.made);
        let url = self.head(json, model, object.id, kind, made.map_or(LONG_AGO, |(time, _)| time));
        json.nested("related", |json| {
            self.link(
                json,
                "organization",
                Model::Named(Family::Organization),
                object.organization,
            );
            if family == Family::Inventory {
                json.links(
                    &url,
                    &["inventory_sources", "update_inventory_sources", "ad_hoc_commands"],
                );
            }
        });
        json.nested("summary_fields", |json| {
            self.summary(json, "organization", Family::Organization, object.organization);
            self.user_summary(json, "created_by", made.map(|(_, user)| user));
            if let Some(it) = credential {
                json.nested("credential_type", |json| brief(json, it.type_id, &it.type_name));
            }
        });
        json.put("name", &object.name);
        if !matches!(family, Family::Organization | Family::InstanceGroup) {
            json.put("organization", object.organization);
        }
        if !fixed.is_empty() {
            json.fixed(fixed);
        }
        if let Some(credential) = credential {
            json.put("credential_type", credential.type_id);
            json.nested("inputs", |json| credential_inputs(json, credential));
            credential_kind(json, credential);
        }
        if family == Family::Inventory {
            self.inventory_counts(json, object.id);
        }
    }
}

/// A password that is asked for at launch is stored as `ASK`, and shown as it is.
fn credential_inputs(json: &mut Json, credential: &Credential) {
    if let Some(vault_id) = &credential.vault_id {
        json.put("vault_id", vault_id);
    }
    for needed in &credential.passwords_needed {
        let name = needed.split_once('.').map_or(needed.as_str(), |(name, _)| name);
        json.put(if name == "ssh_password" { "password" } else { name }, "ASK");
    }
}
