BEGIN TRANSACTION;
CREATE TABLE "actions_trainedaction" ("id" char(32) NOT NULL PRIMARY KEY, "name" varchar(60) NOT NULL, "kind" varchar(10) NOT NULL, "mirror" bool NOT NULL, "cyclic" bool NULL, "seconds" real NULL, "created" datetime NOT NULL, "job_id" bigint NOT NULL UNIQUE REFERENCES "jobs_job" ("id") DEFERRABLE INITIALLY DEFERRED, "team_id" bigint NOT NULL REFERENCES "teams_team" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "actions_trainedaction" VALUES('b64e4819300248d8bddcd3f5a5dc1905','stroll','auto',0,1,1.1,'2027-01-02 18:01:26.966915',2,1);
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
INSERT INTO "auth_permission" VALUES(1,1,'add_permission','Can add permission');
INSERT INTO "auth_permission" VALUES(2,1,'change_permission','Can change permission');
INSERT INTO "auth_permission" VALUES(3,1,'delete_permission','Can delete permission');
INSERT INTO "auth_permission" VALUES(4,1,'view_permission','Can view permission');
INSERT INTO "auth_permission" VALUES(5,2,'add_group','Can add group');
INSERT INTO "auth_permission" VALUES(6,2,'change_group','Can change group');
INSERT INTO "auth_permission" VALUES(7,2,'delete_group','Can delete group');
INSERT INTO "auth_permission" VALUES(8,2,'view_group','Can view group');
INSERT INTO "auth_permission" VALUES(9,3,'add_user','Can add user');
INSERT INTO "auth_permission" VALUES(10,3,'change_user','Can change user');
INSERT INTO "auth_permission" VALUES(11,3,'delete_user','Can delete user');
INSERT INTO "auth_permission" VALUES(12,3,'view_user','Can view user');
INSERT INTO "auth_permission" VALUES(13,4,'add_contenttype','Can add content type');
INSERT INTO "auth_permission" VALUES(14,4,'change_contenttype','Can change content type');
INSERT INTO "auth_permission" VALUES(15,4,'delete_contenttype','Can delete content type');
INSERT INTO "auth_permission" VALUES(16,4,'view_contenttype','Can view content type');
INSERT INTO "auth_permission" VALUES(17,5,'add_session','Can add session');
INSERT INTO "auth_permission" VALUES(18,5,'change_session','Can change session');
INSERT INTO "auth_permission" VALUES(19,5,'delete_session','Can delete session');
INSERT INTO "auth_permission" VALUES(20,5,'view_session','Can view session');
INSERT INTO "auth_permission" VALUES(21,6,'add_team','Can add team');
INSERT INTO "auth_permission" VALUES(22,6,'change_team','Can change team');
INSERT INTO "auth_permission" VALUES(23,6,'delete_team','Can delete team');
INSERT INTO "auth_permission" VALUES(24,6,'view_team','Can view team');
INSERT INTO "auth_permission" VALUES(25,7,'add_invitation','Can add invitation');
INSERT INTO "auth_permission" VALUES(26,7,'change_invitation','Can change invitation');
INSERT INTO "auth_permission" VALUES(27,7,'delete_invitation','Can delete invitation');
INSERT INTO "auth_permission" VALUES(28,7,'view_invitation','Can view invitation');
INSERT INTO "auth_permission" VALUES(29,8,'add_job','Can add job');
INSERT INTO "auth_permission" VALUES(30,8,'change_job','Can change job');
INSERT INTO "auth_permission" VALUES(31,8,'delete_job','Can delete job');
INSERT INTO "auth_permission" VALUES(32,8,'view_job','Can view job');
INSERT INTO "auth_permission" VALUES(33,9,'add_calibration','Can add calibration');
INSERT INTO "auth_permission" VALUES(34,9,'change_calibration','Can change calibration');
INSERT INTO "auth_permission" VALUES(35,9,'delete_calibration','Can delete calibration');
INSERT INTO "auth_permission" VALUES(36,9,'view_calibration','Can view calibration');
INSERT INTO "auth_permission" VALUES(37,10,'add_dataset','Can add dataset');
INSERT INTO "auth_permission" VALUES(38,10,'change_dataset','Can change dataset');
INSERT INTO "auth_permission" VALUES(39,10,'delete_dataset','Can delete dataset');
INSERT INTO "auth_permission" VALUES(40,10,'view_dataset','Can view dataset');
INSERT INTO "auth_permission" VALUES(41,11,'add_sequence','Can add sequence');
INSERT INTO "auth_permission" VALUES(42,11,'change_sequence','Can change sequence');
INSERT INTO "auth_permission" VALUES(43,11,'delete_sequence','Can delete sequence');
INSERT INTO "auth_permission" VALUES(44,11,'view_sequence','Can view sequence');
INSERT INTO "auth_permission" VALUES(45,12,'add_trainedaction','Can add trained action');
INSERT INTO "auth_permission" VALUES(46,12,'change_trainedaction','Can change trained action');
INSERT INTO "auth_permission" VALUES(47,12,'delete_trainedaction','Can delete trained action');
INSERT INTO "auth_permission" VALUES(48,12,'view_trainedaction','Can view trained action');
INSERT INTO "auth_permission" VALUES(49,13,'add_run','Can add run');
INSERT INTO "auth_permission" VALUES(50,13,'change_run','Can change run');
INSERT INTO "auth_permission" VALUES(51,13,'delete_run','Can delete run');
INSERT INTO "auth_permission" VALUES(52,13,'view_run','Can view run');
CREATE TABLE "auth_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "first_name" varchar(150) NOT NULL);
INSERT INTO "auth_user" VALUES(1,'!D5uuhSFkQo50YlV54TCQQmyu9R4sOsolSnZVF11p',NULL,0,'tester','','',0,1,'2027-01-02 18:01:20.061399','');
CREATE TABLE "auth_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "datasets_calibration" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL, "camera_names" text NOT NULL CHECK ((JSON_VALID("camera_names") OR "camera_names" IS NULL)), "toml" text NOT NULL, "team_id" bigint NOT NULL REFERENCES "teams_team" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "datasets_calibration" VALUES(1,'Calibration of walk','["cam1", "cam2", "cam3", "cam4"]','[cam_0]
name = "cam1"
size = [640, 480]
matrix = [[760.0, 0.0, 319.5], [0.0, 760.0, 239.5], [0.0, 0.0, 1.0]]
distortions = [-0.2, 0.0, 0.0, 0.0, 0.0]
rotation = [1.1850675492259966, 1.692451858281869, -1.285085005729147]
translation = [2.123926129901579e-13, 818.7642408197387, 5626.688645904878]

[cam_1]
name = "cam2"
size = [640, 480]
matrix = [[760.0, 0.0, 319.5], [0.0, 760.0, 239.5], [0.0, 0.0, 1.0]]
distortions = [-0.2, 0.0, 0.0, 0.0, 0.0]
rotation = [0.47645851295963326, -2.1491654660491974, 1.8263827966729473]
translation = [1.1852619253283677e-13, 838.8667555628092, 5406.135640770728]

[cam_2]
name = "cam3"
size = [640, 480]
matrix = [[760.0, 0.0, 319.5], [0.0, 760.0, 239.5], [0.0, 0.0, 1.0]]
distortions = [-0.2, 0.0, 0.0, 0.0, 0.0]
rotation = [1.2773318555420297, -1.6646512836807108, 1.1961718416964928]
translation = [1.8766602689366005e-14, 805.6028367443541, 5757.69086261406]

[cam_3]
name = "cam4"
size = [640, 480]
matrix = [[760.0, 0.0, 319.5], [0.0, 760.0, 239.5], [0.0, 0.0, 1.0]]
distortions = [-0.2, 0.0, 0.0, 0.0, 0.0]
rotation = [1.7499346859492493, -0.30856069961044674, 0.25248279013223407]
translation = [-1.3988003715263218e-13, 833.1840202616927, 5473.1895991625]
',1);
CREATE TABLE "datasets_dataset" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "team_id" bigint NOT NULL REFERENCES "teams_team" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "dataset_name_in_team" UNIQUE ("team_id", "name"));
INSERT INTO "datasets_dataset" VALUES(1,'Recordings',1);
CREATE TABLE "datasets_sequence" ("id" char(32) NOT NULL PRIMARY KEY, "name" varchar(100) NOT NULL, "synthetic" bool NOT NULL, "fps" real NULL, "frame_count" integer unsigned NULL CHECK ("frame_count" >= 0), "has_reference" bool NOT NULL, "warnings" text NOT NULL CHECK ((JSON_VALID("warnings") OR "warnings" IS NULL)), "proxies" text NULL CHECK ((JSON_VALID("proxies") OR "proxies" IS NULL)), "created" datetime NOT NULL, "calibration_id" bigint NULL REFERENCES "datasets_calibration" ("id") DEFERRABLE INITIALLY DEFERRED, "dataset_id" bigint NOT NULL REFERENCES "datasets_dataset" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NULL REFERENCES "jobs_job" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "datasets_sequence" VALUES('40f2ae229c1b4b36aae1ef4cd7a229f8','walk',0,60.0,72,1,'[]','{"up": [0.0, 0.0, 1.0], "cameras": [{"name": "cam1", "size": [684, 512], "matrix": [[761.112737920937, 0.0, 341.42527993976114], [0.0, 760.0, 255.56065949457863], [0.0, 0.0, 1.0]], "rotation": [[-0.3420201433256686, 0.9396926207859085, -2.220446049250313e-16], [0.25240061926005486, 0.09186631252101651, -0.9632520480232222], [-0.9051608414843353, -0.32945160352364644, -0.26859912877570574]], "translation": [2.123926129901579e-13, 818.7642408197387, 5626.688645904878]}, {"name": "cam2", "size": [684, 512], "matrix": [[761.112737920937, 0.0, 341.42527993976114], [0.0, 760.0, 255.56065949457863], [0.0, 0.0, 1.0]], "rotation": [[-0.9063077870366499, -0.4226182617406995, -3.0531133177191805e-16], [-0.06817700193615644, 0.1462060524716814, -0.9869020653680105], [0.41708283537413493, -0.8944370268855808, -0.16132052991592505]], "translation": [1.1852619253283677e-13, 838.8667555628092, 5406.135640770728]}, {"name": "cam3", "size": [684, 512], "matrix": [[761.112737920937, 0.0, 341.42527993976114], [0.0, 760.0, 255.56065949457863], [0.0, 0.0, 1.0]], "rotation": [[-0.2588190451025209, -0.9659258262890683, 3.885780586188048e-16], [-0.30809208711548386, 0.08255302593701286, -0.9477680432286522], [0.9154736302860091, -0.2453004199271247, -0.3189603991634885]], "translation": [1.8766602689366005e-14, 805.6028367443541, 5757.69086261406]}, {"name": "cam4", "size": [684, 512], "matrix": [[761.112737920937, 0.0, 341.42527993976114], [0.0, 760.0, 255.56065949457863], [0.0, 0.0, 1.0]], "rotation": [[0.9396926207859086, -0.34202014332566866, 1.1102230246251565e-16], [-0.06769547600178488, -0.18599179171413646, -0.9802164944255208], [0.3352537859136011, 0.9211022065842934, -0.1979283306051535]], "translation": [-1.3988003715263218e-13, 833.1840202616927, 5473.1895991625]}]}','2027-01-02 18:01:20.065234',1,1,1);
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
INSERT INTO "django_content_type" VALUES(1,'auth','permission');
INSERT INTO "django_content_type" VALUES(2,'auth','group');
INSERT INTO "django_content_type" VALUES(3,'auth','user');
INSERT INTO "django_content_type" VALUES(4,'contenttypes','contenttype');
INSERT INTO "django_content_type" VALUES(5,'sessions','session');
INSERT INTO "django_content_type" VALUES(6,'teams','team');
INSERT INTO "django_content_type" VALUES(7,'teams','invitation');
INSERT INTO "django_content_type" VALUES(8,'jobs','job');
INSERT INTO "django_content_type" VALUES(9,'datasets','calibration');
INSERT INTO "django_content_type" VALUES(10,'datasets','dataset');
INSERT INTO "django_content_type" VALUES(11,'datasets','sequence');
INSERT INTO "django_content_type" VALUES(12,'actions','trainedaction');
INSERT INTO "django_content_type" VALUES(13,'runs','run');
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'contenttypes','0001_initial','2027-01-02 18:01:19.123911');
INSERT INTO "django_migrations" VALUES(2,'auth','0001_initial','2027-01-02 18:01:19.136349');
INSERT INTO "django_migrations" VALUES(3,'teams','0001_initial','2027-01-02 18:01:19.148154');
INSERT INTO "django_migrations" VALUES(4,'jobs','0001_initial','2027-01-02 18:01:19.150888');
INSERT INTO "django_migrations" VALUES(5,'actions','0001_initial','2027-01-02 18:01:19.158665');
INSERT INTO "django_migrations" VALUES(6,'contenttypes','0002_remove_content_type_name','2027-01-02 18:01:19.171780');
INSERT INTO "django_migrations" VALUES(7,'auth','0002_alter_permission_name_max_length','2027-01-02 18:01:19.181244');
INSERT INTO "django_migrations" VALUES(8,'auth','0003_alter_user_email_max_length','2027-01-02 18:01:19.192732');
INSERT INTO "django_migrations" VALUES(9,'auth','0004_alter_user_username_opts','2027-01-02 18:01:19.199749');
INSERT INTO "django_migrations" VALUES(10,'auth','0005_alter_user_last_login_null','2027-01-02 18:01:19.208768');
INSERT INTO "django_migrations" VALUES(11,'auth','0006_require_contenttypes_0002','2027-01-02 18:01:19.209755');
INSERT INTO "django_migrations" VALUES(12,'auth','0007_alter_validators_add_error_messages','2027-01-02 18:01:19.216381');
INSERT INTO "django_migrations" VALUES(13,'auth','0008_alter_user_username_max_length','2027-01-02 18:01:19.227736');
INSERT INTO "django_migrations" VALUES(14,'auth','0009_alter_user_last_name_max_length','2027-01-02 18:01:19.236830');
INSERT INTO "django_migrations" VALUES(15,'auth','0010_alter_group_name_max_length','2027-01-02 18:01:19.246894');
INSERT INTO "django_migrations" VALUES(16,'auth','0011_update_proxy_permissions','2027-01-02 18:01:19.253376');
INSERT INTO "django_migrations" VALUES(17,'auth','0012_alter_user_first_name_max_length','2027-01-02 18:01:19.261771');
INSERT INTO "django_migrations" VALUES(18,'datasets','0001_initial','2027-01-02 18:01:19.292908');
INSERT INTO "django_migrations" VALUES(19,'runs','0001_initial','2027-01-02 18:01:19.304333');
INSERT INTO "django_migrations" VALUES(20,'sessions','0001_initial','2027-01-02 18:01:19.306662');
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
CREATE TABLE "jobs_job" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(20) NOT NULL, "subject" char(32) NOT NULL, "status" varchar(10) NOT NULL, "progress" real NOT NULL, "error" text NOT NULL, "token" char(32) NULL, "due" datetime NULL, "attempts" smallint unsigned NOT NULL CHECK ("attempts" >= 0), "created" datetime NOT NULL, "after_id" bigint NULL REFERENCES "jobs_job" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "jobs_job" VALUES(1,'proxies','40f2ae229c1b4b36aae1ef4cd7a229f8','done',1.0,'',NULL,'2027-01-02 18:01:56.969348',1,'2027-01-02 18:01:26.890800',NULL);
INSERT INTO "jobs_job" VALUES(2,'train','b64e4819300248d8bddcd3f5a5dc1905','done',1.0,'',NULL,'2027-01-02 18:01:58.608301',1,'2027-01-02 18:01:26.939282',NULL);
INSERT INTO "jobs_job" VALUES(3,'track','b192c2a3d7d14ec0b9a90a4c7cd74462','done',1.0,'',NULL,'2027-01-02 18:01:59.842569',1,'2027-01-02 18:01:29.834565',NULL);
INSERT INTO "jobs_job" VALUES(4,'track','8efc3edb4cff41d48ba23e37da19c49b','queued',0.0,'',NULL,'2027-01-02 18:02:37.406544',0,'2027-01-02 18:01:37.405107',NULL);
CREATE TABLE "runs_run" ("id" char(32) NOT NULL PRIMARY KEY, "method" varchar(50) NOT NULL, "parameters" text NOT NULL CHECK ((JSON_VALID("parameters") OR "parameters" IS NULL)), "actions" text NOT NULL CHECK ((JSON_VALID("actions") OR "actions" IS NULL)), "cameras" text NOT NULL CHECK ((JSON_VALID("cameras") OR "cameras" IS NULL)), "first_frame" integer unsigned NOT NULL CHECK ("first_frame" >= 0), "stop_frame" integer unsigned NULL CHECK ("stop_frame" >= 0), "seed" integer unsigned NOT NULL CHECK ("seed" >= 0), "start_source" varchar(10) NOT NULL, "start_file_name" varchar(255) NOT NULL, "record" text NULL CHECK ((JSON_VALID("record") OR "record" IS NULL)), "mean_error_mm" real NULL, "action_pct" real NULL, "created" datetime NOT NULL, "author_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NOT NULL UNIQUE REFERENCES "jobs_job" ("id") DEFERRABLE INITIALLY DEFERRED, "sequence_id" char(32) NOT NULL REFERENCES "datasets_sequence" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "runs_run" VALUES('b192c2a3d7d14ec0b9a90a4c7cd74462','mp','{"momentum": 0.8, "smoothing_s": 0.12, "preset": "posefold", "cues": ["silhouette"], "contact_weight": 0.85, "colour_weight": 0.04, "hue_tolerance": 0.12, "samples": 15, "style_weight": 0.003, "keep_better": false}','["stroll"]','[]',0,4,0,'reference','truth.trc','{"method": "mp", "parameters": {"momentum": 0.8, "smoothing_s": 0.12, "preset": "posefold", "cues": ["silhouette"], "contact_weight": 0.85, "colour_weight": 0.04, "hue_tolerance": 0.12, "samples": 15, "style_weight": 0.003, "keep_better": false}, "actions": ["stroll"], "cameras": ["cam1", "cam2", "cam3", "cam4"], "start_pose": "truth.trc", "seed": 0, "version": "0.1.0", "seconds": {"observe": 6.2923, "extrapolate": 0.0001, "place_body": 0.9422, "project_on_manifold": 0.0003, "follow_style": 0.0003, "level_1": 0.202}, "cues": ["silhouette"], "evaluations_per_frame": 34.0, "evaluations_by_stage": {"place_body": 21.8, "level_1": 11.2}, "searched_pct_by_level": {"1": 100.0}, "network_calls_per_frame": 0.0, "up": [0.0, 0.0, 1.0], "floor_mm": 46, "body": {"height_mm": 1756, "lengths_mm": [490.0, 180.0, 360.0, 240.0, 430.0, 420.0, 430.0, 420.0, 290.0, 255.0, 290.0, 255.0], "sizes_mm": [[7.8, 55.0, 0.0, 119.3], [22.6, 36.6, 0.0, 103.3], [17.7, 53.2, -3.1, 121.9], [-21.7, 0.0, 61.4, 69.0], [24.0, 0.0, -51.5, 66.9], [-16.7, 0.0, 24.2, 95.7], [19.3, -3.8, 0.0, 98.2], [4.5, 0.0, 0.0, 60.4], [-14.7, 0.0, 0.0, 65.3], [-0.2, 0.0, 0.0, 46.3], [-9.8, 0.0, 36.8, 40.1], [149.9, 8.1, 48.0, 39.0], [-6.4, -11.3, -2.0, 62.6], [0.0, 0.0, 0.0, 39.6], [0.0, 0.0, 0.0, 27.1], [0.0, 0.0, 113.9, 35.6]]}, "warnings": [], "start_source": "reference"}',7.46,NULL,'2027-01-02 18:01:29.836362',1,3,'40f2ae229c1b4b36aae1ef4cd7a229f8');
INSERT INTO "runs_run" VALUES('8efc3edb4cff41d48ba23e37da19c49b','mp','{"momentum": 0.8, "smoothing_s": 0.12, "preset": "posefold", "cues": ["silhouette"], "contact_weight": 0.85, "colour_weight": 0.04, "hue_tolerance": 0.12, "samples": 15, "style_weight": 0.003, "keep_better": false}','["stroll"]','[]',0,4,0,'reference','truth.trc',NULL,NULL,NULL,'2027-01-02 18:01:37.406961',1,4,'40f2ae229c1b4b36aae1ef4cd7a229f8');
CREATE TABLE "teams_invitation" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "token_hash" varchar(64) NOT NULL UNIQUE, "team_id" bigint NOT NULL REFERENCES "teams_team" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "teams_team" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL);
INSERT INTO "teams_team" VALUES(1,'Lab');
CREATE TABLE "teams_team_members" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "team_id" bigint NOT NULL REFERENCES "teams_team" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "teams_team_members" VALUES(1,1,1);
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE UNIQUE INDEX "auth_user_groups_user_id_group_id_94350c0c_uniq" ON "auth_user_groups" ("user_id", "group_id");
CREATE INDEX "auth_user_groups_user_id_6a12ed8b" ON "auth_user_groups" ("user_id");
CREATE INDEX "auth_user_groups_group_id_97559544" ON "auth_user_groups" ("group_id");
CREATE UNIQUE INDEX "auth_user_user_permissions_user_id_permission_id_14a6b632_uniq" ON "auth_user_user_permissions" ("user_id", "permission_id");
CREATE INDEX "auth_user_user_permissions_user_id_a95ead1b" ON "auth_user_user_permissions" ("user_id");
CREATE INDEX "auth_user_user_permissions_permission_id_1fbb5f2c" ON "auth_user_user_permissions" ("permission_id");
CREATE UNIQUE INDEX "teams_team_members_team_id_user_id_7b6a61ef_uniq" ON "teams_team_members" ("team_id", "user_id");
CREATE INDEX "teams_team_members_team_id_ebb2d47d" ON "teams_team_members" ("team_id");
CREATE INDEX "teams_team_members_user_id_d2b52fb4" ON "teams_team_members" ("user_id");
CREATE INDEX "teams_invitation_team_id_a2bdbbfc" ON "teams_invitation" ("team_id");
CREATE INDEX "jobs_job_status_383f1641" ON "jobs_job" ("status");
CREATE INDEX "jobs_job_after_id_c92e863d" ON "jobs_job" ("after_id");
CREATE INDEX "actions_trainedaction_team_id_c53c3f75" ON "actions_trainedaction" ("team_id");
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
CREATE INDEX "datasets_calibration_team_id_c54aa577" ON "datasets_calibration" ("team_id");
CREATE INDEX "datasets_sequence_calibration_id_c2c53436" ON "datasets_sequence" ("calibration_id");
CREATE INDEX "datasets_sequence_dataset_id_de679f18" ON "datasets_sequence" ("dataset_id");
CREATE INDEX "datasets_sequence_job_id_2714c8b5" ON "datasets_sequence" ("job_id");
CREATE INDEX "datasets_dataset_team_id_987a52ad" ON "datasets_dataset" ("team_id");
CREATE INDEX "runs_run_created_1024c654" ON "runs_run" ("created");
CREATE INDEX "runs_run_author_id_ecf27001" ON "runs_run" ("author_id");
CREATE INDEX "runs_run_sequence_id_6f88c6ad" ON "runs_run" ("sequence_id");
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',20);
INSERT INTO "sqlite_sequence" VALUES('django_content_type',13);
INSERT INTO "sqlite_sequence" VALUES('auth_permission',52);
INSERT INTO "sqlite_sequence" VALUES('auth_group',0);
INSERT INTO "sqlite_sequence" VALUES('auth_user',1);
INSERT INTO "sqlite_sequence" VALUES('datasets_dataset',1);
INSERT INTO "sqlite_sequence" VALUES('teams_team',1);
INSERT INTO "sqlite_sequence" VALUES('teams_team_members',1);
INSERT INTO "sqlite_sequence" VALUES('datasets_calibration',1);
INSERT INTO "sqlite_sequence" VALUES('jobs_job',4);
COMMIT;
